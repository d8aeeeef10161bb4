// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/js1.h"

#include <arpa/inet.h>
#include <jansson.h>
#include <resolv.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW (MAX_WBITS + 16)
#define MAX_JSON_LENGTH (8 << 20)
#define MAX_FIGURE 1e18

// Base64 takes four characters for every three bytes.
#define MAX_GZIP_LENGTH ((SFIT_JS1_MAX_LENGTH - sizeof(SFIT_JS1_PREFIX)) / 4 * 3)

static bool is_figure(double value)
{
	return value >= 0 && value < MAX_FIGURE;
}

static bool add_node(json_t *nodes, const char *name, const struct sfit_record_node *node,
		     double seconds)
{
	double limit = node->limit * SFIT_MIB, need = node->need * SFIT_MIB;
	double cputime = fmin(round(node->cputime * 10) / 10, node->cpus * seconds);

	if (!is_figure(node->cpus) || !is_figure(node->cputime) || !is_figure(need) ||
	    !is_figure(limit) || node->cpus == 0 || limit == 0)
		return true;
	return json_object_set_new(nodes, name,
				   json_pack("{sI sI sf sI}", "total_memory", (json_int_t)limit,
					     "used_memory", (json_int_t)need, "total_time", cputime,
					     "cpus", (json_int_t)node->cpus)) == 0;
}

// Keys of a node's JSON object. Each holds an object with one member for each GPU number.
#define GPU_USE "gpu_utilization"
#define GPU_HELD "gpu_used_memory"
#define GPU_TOTAL "gpu_total_memory"

// Takes ownership of `value`.
static bool add_gpu_figure(json_t *node, const char *key, const struct sfit_gpu *gpu, json_t *value)
{
	if (!json_object_get(node, key))
		json_object_set_new(node, key, json_object());
	return !json_object_set_new(json_object_get(node, key), sfit_gpu_name(gpu->id).text, value);
}

// jobstats expects both memory figures or neither. `node` is NULL if add_node() left it out.
static bool add_gpu(json_t *node, const struct sfit_gpu *gpu)
{
	double held = gpu->held * SFIT_MIB, total = gpu->total * SFIT_MIB;

	if (node && is_figure(gpu->use) && !add_gpu_figure(node, GPU_USE, gpu, json_real(gpu->use)))
		return false;
	return !node || !is_figure(held) || !is_figure(total) || total == 0 ||
	       (add_gpu_figure(node, GPU_HELD, gpu, json_integer((json_int_t)held)) &&
		add_gpu_figure(node, GPU_TOTAL, gpu, json_integer((json_int_t)total)));
}

// Adds base64 of gzip of the JSON, or "None" if that does not fit. False if memory ran out.
static bool add_packed(const json_t *job, struct sfit_text *comment)
{
	char *text = json_dumps(job, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
	unsigned char packed[MAX_GZIP_LENGTH];
	char encoded[SFIT_JS1_MAX_LENGTH];
	z_stream stream = {.next_out = packed, .avail_out = sizeof(packed)};
	bool fits;

	if (!text)
		return false;
	stream.next_in = (const unsigned char *)text;
	stream.avail_in = (uInt)strlen(text);
	fits = deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8,
			    Z_DEFAULT_STRATEGY) == Z_OK &&
	       deflate(&stream, Z_FINISH) == Z_STREAM_END &&
	       b64_ntop(packed, stream.total_out, encoded, sizeof(encoded)) > 0;
	deflateEnd(&stream);
	free(text);
	sfit_text_add(comment, fits ? encoded : "None");
	return true;
}

// A key of the job's object that only sfit reads, in MiB. Advice without it could stop steps.
#define STEP_MEM "sfit_step_mem"

bool sfit_js1_format(const struct sfit_record *record, const char *const *node_names, unsigned gpus,
		     double wall, struct sfit_text *comment)
{
	// Other readers divide by the run time.
	json_int_t seconds = is_figure(record->runtime) ? llround(fmax(record->runtime, 1)) : 0;
	json_t *job =
		json_pack("{s{} sI sI}", "nodes", "total_time", seconds, "gpus", (json_int_t)gpus);
	json_t *nodes = json_object_get(job, "nodes");
	bool ok = job != NULL;

	for (size_t i = 0; ok && i < record->node_count; i++)
		ok = add_node(nodes, node_names[record->nodes[i].index], &record->nodes[i],
			      fmin((double)seconds, wall));
	for (size_t i = 0; ok && i < record->gpu_count; i++)
		ok = add_gpu(json_object_get(nodes, node_names[record->gpu_list[i].node]),
			     &record->gpu_list[i]);
	if (ok && is_figure(record->step_mem))
		ok = !json_object_set_new(job, STEP_MEM,
					  json_integer((json_int_t)record->step_mem));
	sfit_text_add(comment, SFIT_JS1_PREFIX);
	if (wall == 0)
		sfit_text_add(comment, "Short");
	else if (ok && seconds && json_object_size(nodes))
		ok = add_packed(job, comment);
	else
		sfit_text_add(comment, "None");
	json_decref(job);
	return ok && !comment->failed;
}

static bool gunzip(const unsigned char *packed, size_t length, struct sfit_text *text,
		   struct sfit_text *why)
{
	z_stream stream = {.next_in = packed, .avail_in = (uInt)length};
	int result = inflateInit2(&stream, GZIP_WINDOW);

	while (result == Z_OK && stream.total_out <= MAX_JSON_LENGTH) {
		unsigned char chunk[16384];

		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		result = inflate(&stream, Z_NO_FLUSH);
		sfit_text_add_bytes(text, chunk, sizeof(chunk) - stream.avail_out);
	}
	inflateEnd(&stream);
	if (stream.total_out > MAX_JSON_LENGTH)
		return sfit_fail(why, "it unpacks to more than %d MiB", MAX_JSON_LENGTH >> 20);
	return result == Z_STREAM_END || sfit_fail(why, "its gzip data is cut short or corrupt");
}

static json_t *unpack(struct sfit_span blob, struct sfit_text *why)
{
	char *encoded = strndup(blob.start, blob.length);
	unsigned char packed[MAX_GZIP_LENGTH + 3];
	int length = encoded ? b64_pton(encoded, packed, sizeof(packed)) : -1;
	sfit_auto_text text = {0};
	json_t *job = NULL;

	if (length < 0) {
		sfit_fail(why, "it is not base64 of at most %d bytes", SFIT_JS1_MAX_LENGTH);
	} else if (gunzip(packed, (size_t)length, &text, why)) {
		job = json_loadb(sfit_text_str(&text), text.length, 0, NULL);
		if (!job)
			sfit_fail(why, "it does not hold JSON");
	}
	free(encoded);
	return job;
}

static double figure(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_number(value) && is_figure(json_number_value(value))
		       ? json_number_value(value)
		       : NAN;
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

// A MIG instance may have memory figures but no use. If a key is not a GPU number, the GPU is
// numbered by its position in the object.
static bool take_gpus(const json_t *stored, struct sfit_record_node *node,
		      struct sfit_record *record)
{
	json_t *use = json_object_get(stored, GPU_USE), *total = json_object_get(stored, GPU_TOTAL);
	json_t *all = json_object_size(total) > json_object_size(use) ? total : use;
	const size_t first = record->gpu_count;
	uint16_t position = 0;

	for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at)) {
		const char *key = json_object_iter_key(at);
		struct sfit_gpu gpu = {
			.node = node->index,
			.id = {position++, SFIT_WHOLE_GPU},
			.use = figure(use, key),
			.idle = NAN,
			.held = ceil(figure(json_object_get(stored, GPU_HELD), key) / SFIT_MIB),
			.total = ceil(figure(total, key) / SFIT_MIB),
			.energy = NAN};

		if (gpu.use > 100)
			gpu.use = NAN;
		sfit_gpu_id_parse(sfit_span_of(key), &gpu.id);
		if (!sfit_record_add_gpu(record, &gpu))
			return false;
	}
	if (record->gpu_count > first)
		sfit_gpu_figures_of(node->figure, &record->gpu_list[first],
				    record->gpu_count - first, 1);
	return true;
}

static bool take_job(const json_t *job, struct sfit_record *record, struct sfit_text *why)
{
	json_t *nodes = json_object_get(job, "nodes");
	size_t count = json_object_size(nodes), filled = 0;
	const char **names;
	bool ok;

	if (!count)
		return sfit_fail(why, "it lists no nodes");
	names = calloc(count, sizeof(*names));
	record->nodes = calloc(count, sizeof(*record->nodes));
	ok = names && record->nodes;
	for (void *at = json_object_iter(nodes); ok && at; at = json_object_iter_next(nodes, at))
		names[filled++] = json_object_iter_key(at);
	if (ok)
		qsort(names, count, sizeof(*names), by_name);

	record->cpus = 0;
	for (size_t i = 0; ok && i < count; i++) {
		const json_t *stored = json_object_get(nodes, names[i]);
		struct sfit_record_node *node = &record->nodes[i];

		sfit_figures_clear(node->figure);
		node->index = (uint32_t)i;
		node->need = ceil(figure(stored, "used_memory") / SFIT_MIB);
		node->limit = ceil(figure(stored, "total_memory") / SFIT_MIB);
		node->cputime = figure(stored, "total_time");
		node->cpus = figure(stored, "cpus");
		record->cpus += node->cpus;
		ok = take_gpus(stored, node, record);
	}
	free(names);
	record->node_count = count;
	record->nodes_reported = (double)count;
	record->runtime = figure(job, "total_time");
	record->step_mem = figure(job, STEP_MEM);
	return (ok && sfit_record_summarise(record)) || sfit_fail(why, "out of memory");
}

enum sfit_line_status sfit_js1_parse(const char *line, size_t length, struct sfit_record *record,
				     struct sfit_text *why)
{
	struct sfit_span blob = sfit_span_trim((struct sfit_span){line, length});
	json_t *job;
	bool ok;

	sfit_record_init(record);
	if (!sfit_span_is(sfit_span_cut(&blob, ':'), "JS1"))
		return SFIT_LINE_ABSENT;
	if (sfit_span_is(blob, "Short") || sfit_span_is(blob, "None"))
		return SFIT_LINE_NO_DATA;
	job = unpack(blob, why);
	ok = job && take_job(job, record, why);
	json_decref(job);
	if (!ok)
		sfit_record_free(record);
	return ok ? SFIT_LINE_OK : SFIT_LINE_DAMAGED;
}
