// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/controller/placement.h"

#include "common/record/comment.h"

#define COLUMN_BYTES 65535
#define NO_RECORD (-1)

struct found {
	const char *line;
	double nodes;
	bool is_js1;
};

// A line that starts like a record but cannot be read may be someone else's text, and is not a
// record.
static struct found find_record(const char *comment)
{
	struct found found = {sfit_comment_find(comment), NO_RECORD, false};
	enum sfit_record_format format;
	struct sfit_record record;

	switch (sfit_comment_read(comment, NULL, &record, &format, NULL)) {
	case SFIT_LINE_OK:
		found.nodes = fmax(record.nodes_reported, 0);
		break;
	case SFIT_LINE_NO_DATA:
		found.nodes = 0;
		break;
	case SFIT_LINE_NEWER:
		found.nodes = INFINITY;
		break;
	default:
		break;
	}
	found.is_js1 = format == SFIT_FORMAT_JS1;
	sfit_record_free(&record);
	return found;
}

// To a site that writes sfit1, a JS1 record is another tool's.
static double nodes_covered(struct found there, struct found ours)
{
	return there.is_js1 && !ours.is_js1 ? NO_RECORD : there.nodes;
}

static bool is_ours(struct found there, struct found ours, const struct sfit_comments *comments)
{
	return nodes_covered(there, ours) != NO_RECORD && (!there.is_js1 || comments->js1_is_ours);
}

enum sfit_record_place sfit_place(const struct sfit_comments *comments, const char *record,
				  struct sfit_text *content, double *nodes_there)
{
	const char *admin = comments->admin ? comments->admin : "";
	const char *system = comments->system ? comments->system : "";
	struct found ours = find_record(record);
	struct found in_admin = find_record(admin), in_system = find_record(system);

	*nodes_there = fmax(nodes_covered(in_admin, ours), nodes_covered(in_system, ours));
	if (*nodes_there >= ours.nodes)
		return SFIT_PLACE_ALREADY_THERE;

	// Replace a record in its own field, or readers might find the older one first.
	bool replaces_admin = is_ours(in_admin, ours, comments) &&
			      !(in_admin.is_js1 && (comments->avoid_admin || in_system.is_js1));
	bool replaces_system = !replaces_admin && is_ours(in_system, ours, comments);
	bool to_admin = replaces_admin || (!replaces_system && !comments->avoid_admin && !*admin);

	if (replaces_admin)
		sfit_text_add_bytes(content, admin, in_admin.line - admin);
	else if (replaces_system)
		sfit_text_add_bytes(content, system, in_system.line - system);
	else if (!to_admin && *system)
		sfit_text_printf(content, "%s\n", system);
	sfit_text_add(content, record);

	if (content->length > COLUMN_BYTES)
		return SFIT_PLACE_NO_ROOM;
	return to_admin ? SFIT_PLACE_IN_ADMIN_COMMENT : SFIT_PLACE_IN_SYSTEM_COMMENT;
}
