ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(SLURM_CPPFLAGS) \
	$(HWLOC_CFLAGS) $(YAML_CFLAGS) $(ZLIB_CFLAGS) $(JANSSON_CFLAGS) $(SMARTCOLS_CFLAGS) \
	$(CMOCKA_CFLAGS) \
	-DSFIT_RELAY_PATH='"$(pkglibexecdir)/sfit-relay"' \
	-DSFIT_PLUGIN_DIR='"$(slurmplugindir)"' \
	-DSFIT_SOURCE_DIR='"$(abs_top_srcdir)"'
AM_CFLAGS = -std=c11 -pthread -fno-semantic-interposition -fno-plt -ffunction-sections \
	$(WARNING_CFLAGS) $(SANITIZER_CFLAGS)

# Libraries: one for each folder. The plugins take theirs whole, so each names only what it needs.

# In link order: a library uses only those after it.
POLICY_LIBS = librequest.la libconfig.la libpolicy.la libunits.la libprocess.la libbase.la
noinst_LTLIBRARIES = $(RECORD_PROGRAM_LIBS) libsbatch.la $(RECORD_LIBS) $(POLICY_LIBS)

# Describing the cluster, for the relay and the command.
DESCRIBE_FILES = client/describe.c client/describe.h client/shapes.c client/shapes.h
WATCH_FILES = relay/watch.c $(DESCRIBE_FILES)

include mk/records.am

libbase_la_SOURCES = \
	common/base/file.c common/base/file.h \
	common/base/hash.h \
	common/base/nearest.c common/base/nearest.h \
	common/base/span.c common/base/span.h \
	common/base/text.c common/base/text.h

libunits_la_SOURCES = \
	common/units/units.c common/units/units.h

libpolicy_la_SOURCES = \
	common/policy/access.c common/policy/access.h \
	common/policy/allocation.c common/policy/allocation.h \
	common/policy/cluster.c common/policy/cluster.h \
	common/policy/describe.c \
	common/policy/field.c common/policy/field.h \
	common/policy/hardware.c common/policy/hardware.h \
	common/policy/hosts.c common/policy/hosts.h \
	common/policy/job.c common/policy/job.h \
	common/policy/messages.h \
	common/policy/model.h \
	common/policy/overview.h \
	common/policy/pattern.c common/policy/pattern.h \
	common/policy/policy.c common/policy/policy.h \
	common/policy/pool.c common/policy/pool.h \
	common/policy/quantity.c common/policy/quantity.h \
	common/policy/sizing.h \
	common/policy/terms.h \
	common/policy/verdict.c common/policy/verdict.h \
	common/policy/engine/accept.c \
	common/policy/engine/condition.c \
	common/policy/engine/decide.c \
	common/policy/engine/decision.c \
	common/policy/engine/demands.c \
	common/policy/engine/explain.c \
	common/policy/engine/explain_amount.c \
	common/policy/engine/gather.c \
	common/policy/engine/judge.c \
	common/policy/engine/limits.c \
	common/policy/engine/nodes.c \
	common/policy/engine/origin.c \
	common/policy/engine/overview.c \
	common/policy/engine/pass.c common/policy/engine/pass.h \
	common/policy/engine/placeholders.c \
	common/policy/engine/rewrite.c \
	common/policy/engine/steer.c \
	common/policy/engine/submission.c \
	common/policy/engine/update.c \
	common/policy/engine/view.c \
	common/policy/engine/words.c

libconfig_la_SOURCES = \
	common/config/conditions.c \
	common/config/config.c common/config/config.h \
	common/config/contradictions.c \
	common/config/digest.h \
	common/config/findings.c \
	common/config/names.c \
	common/config/reader.c common/config/reader.h \
	common/config/settings.c \
	common/config/shapes.c \
	common/config/snapshot.c common/config/snapshot.h \
	common/config/syntax.c common/config/syntax.h \
	common/config/tree.c common/config/tree.h \
	common/config/values.c
libconfig_la_LIBADD = $(YAML_LIBS)

librequest_la_SOURCES = \
	common/request/count.c common/request/count.h \
	common/request/desc.c common/request/desc.h \
	common/request/owner.c common/request/owner.h \
	common/request/questions.c common/request/questions.h \
	common/request/release.h \
	common/request/tres.c common/request/tres.h

libsbatch_la_SOURCES = \
	cli/sbatch/fill.c \
	cli/sbatch/infer.c \
	cli/sbatch/options.c cli/sbatch/options.h \
	cli/sbatch/sbatch.c cli/sbatch/sbatch.h \
	cli/sbatch/script.c

# Plugins

slurmplugin_LTLIBRARIES = job_submit_sfit.la spank_sfit.la

# A plugin stays mapped, since its threads may outlive dlclose. It is bound at load, so that a Slurm
# that lacks a function says so then, not at the first job. It exports only what its .sym file lists.
PLUGIN_LINK_FLAGS = -module -avoid-version -shared -Wl,-z,nodelete -Wl,-z,now

ENFORCE_FILES = \
	job_submit/policy/account_limits.c job_submit/policy/account_limits.h \
	job_submit/policy/enforce.c job_submit/policy/enforce.h \
	job_submit/policy/environment.c job_submit/policy/environment.h \
	job_submit/policy/facts.c job_submit/policy/facts.h \
	job_submit/policy/history.c job_submit/policy/history.h \
	job_submit/policy/log.c job_submit/policy/log.h \
	job_submit/policy/owners.c job_submit/policy/owners.h \
	job_submit/policy/reload.c job_submit/policy/reload.h \
	job_submit/policy/rewrite.c job_submit/policy/rewrite.h \
	job_submit/policy/shared.c job_submit/policy/shared.h \
	job_submit/policy/sizing.c job_submit/policy/sizing.h \
	job_submit/policy/snapshot.c job_submit/policy/snapshot.h \
	job_submit/policy/status.c \
	job_submit/policy/update.c job_submit/policy/update.h \
	job_submit/slurmctld.h \
	job_submit/supervisor.c job_submit/supervisor.h \
	job_submit/worker.c job_submit/worker.h
job_submit_sfit_la_SOURCES = job_submit/plugin.c \
	job_submit/policy/endings.c job_submit/policy/endings.h \
	$(ENFORCE_FILES) $(INTAKE_FILES)
job_submit_sfit_la_LIBADD = libresize.la libplan.la libhistory.la libadvice.la $(INTAKE_LIBS) $(POLICY_LIBS)
job_submit_sfit_la_LDFLAGS = $(PLUGIN_LINK_FLAGS) -export-symbols $(srcdir)/job_submit/plugin.sym

if ORDER_FUNCTIONS
job_submit_sfit_la_LDFLAGS += -Wl,-T,often.ld
EXTRA_job_submit_sfit_la_DEPENDENCIES = often.ld
endif

often.ld: job_submit/often.list
	$(AM_V_GEN){ echo 'SECTIONS { .text.often : { *(.text.often'; \
		sed '/^#/d; s/.*/.text.& .text.&.*/' $(srcdir)/job_submit/often.list; \
		echo ') } } INSERT BEFORE .text;'; } >$@

# Slurm finds plugins by name; libtool's archives would only litter its directory.
install-data-hook:
	rm -f $(addprefix $(DESTDIR)$(slurmplugindir)/,$(slurmplugin_LTLIBRARIES))

uninstall-hook:
	rm -f $(addprefix $(DESTDIR)$(slurmplugindir)/,$(slurmplugin_LTLIBRARIES:.la=.so))

# Programs

bin_PROGRAMS = sfit
pkglibexec_PROGRAMS = sfit-relay

PROGRAM_LIBS = $(RECORD_LIBS) $(POLICY_LIBS) $(SLURM_LIBS)

# Slurm's storage plugin must find a symbol in the program: see client/database.c.
CLIENT_LINK_FLAGS = -Wl,--dynamic-list=$(srcdir)/client/exports.list

sfit_SOURCES = \
	cli/commands.h \
	cli/main.c \
	cli/doctor/checks.h \
	cli/doctor/controller.c \
	cli/doctor/diagnosis.c cli/doctor/diagnosis.h \
	cli/doctor/doctor.c \
	cli/doctor/plugins.c \
	cli/doctor/policy.c \
	cli/doctor/program.c cli/doctor/program.h \
	cli/doctor/slurm_files.c cli/doctor/slurm_files.h \
	cli/doctor/status.c cli/doctor/status.h \
	cli/files/policy_file.c cli/files/policy_file.h \
	cli/files/slurm_conf.c cli/files/slurm_conf.h \
	cli/policy/accounts.c cli/policy/accounts.h \
	cli/policy/check.c \
	cli/policy/cluster.c cli/policy/cluster.h \
	cli/policy/compare.c cli/policy/compare.h \
	cli/policy/init.c \
	cli/policy/limits.c cli/policy/limits.h \
	cli/policy/limits_json.c \
	cli/policy/limits_text.c \
	cli/policy/loopholes.c \
	cli/policy/names.c \
	cli/policy/try.c cli/policy/try.h \
	cli/policy/try_defaults.c \
	cli/policy/try_json.c \
	cli/policy/try_sizing.c \
	cli/policy/try_text.c \
	$(DESCRIBE_FILES) $(RECORD_COMMAND_FILES)
sfit_LDADD = libreplay.la libreport.la libsbatch.la $(PROGRAM_LIBS)
sfit_LDFLAGS = $(CLIENT_LINK_FLAGS)

# The manual and the examples

dist_man_MANS = docs/man/job_submit_sfit.8 docs/man/sfit.1 docs/man/sfit.yaml.5 \
	docs/man/spank_sfit.8
nobase_dist_doc_DATA = README.md docs/advice.md docs/architecture.md docs/benchmarks.md \
	docs/contributing.md docs/delivery.md docs/gpus.md docs/guide-admins.md \
	docs/guide-researchers.md docs/install.md docs/policy.md \
	docs/record.md docs/replay.md docs/reports.md docs/retry.md docs/sizing.md \
	docs/submit.md
dist_pkgdata_DATA = etc/plugstack.conf etc/sfit.schema.json etc/sfit.yaml
sitesdir = $(pkgdatadir)/sites
dist_sites_DATA = etc/sites/ftp-as-published.yaml etc/sites/ftp.yaml etc/sites/medusa.yaml \
	etc/sites/tahoma.yaml etc/sites/teaching.yaml
completionsdir = $(datadir)/bash-completion/completions
dist_completions_DATA = etc/completion/sfit

# Tests. Each program is one file of the same name, and may use any library.

LDADD = libtest.la $(RECORD_PROGRAM_LIBS) libsbatch.la $(PROGRAM_LIBS)

check_PROGRAMS = $(RECORD_TESTS) \
	tests/unit/cluster_test tests/unit/effort_test tests/unit/modes_test \
	tests/unit/base_test tests/unit/config_test tests/unit/engine_test \
	tests/unit/manual_test tests/unit/property_test tests/unit/request_test \
	tests/unit/rules_test tests/unit/sbatch_test tests/unit/scarcity_test \
	tests/unit/units_test tests/unit/update_test
TESTS = $(check_PROGRAMS)
tests_unit_scarcity_test_LDFLAGS = -Wl,--wrap=malloc,--wrap=realloc

check_LTLIBRARIES = libtest.la
libtest_la_SOURCES = tests/unit/policies.c tests/unit/figures.h tests/unit/policies.h \
	tests/unit/scratch.h tests/unit/unit.h
libtest_la_LIBADD = $(CMOCKA_LIBS)

# Built on request: `make tools` for the test cluster's PATH, `make fuzzers` with --enable-fuzzers.
TOOLS = $(RECORD_TOOLS) tests/bench/decide_bench tests/bench/snapshot_bench tests/jobdesc
FUZZERS = $(RECORD_FUZZERS) tests/fuzz/snapshot_fuzz \
	tests/fuzz/config_fuzz tests/fuzz/sbatch_fuzz tests/fuzz/tres_fuzz \
	tests/fuzz/units_fuzz
EXTRA_PROGRAMS = $(TOOLS) $(FUZZERS)

tests_fuzz_config_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_sbatch_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_snapshot_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_tres_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_units_fuzz_LDFLAGS = -fsanitize=fuzzer

tools: $(TOOLS) $(TEST_NVML)
fuzzers: $(FUZZERS)

install-tools: $(TOOLS) install-test-nvml
	for tool in $(TOOLS); do $(INSTALL_PROGRAM) $$tool $(DESTDIR)$(bindir) || exit; done

# ThreadSanitizer cannot be mixed with the other sanitizers, so this compiles its own objects.
TSAN_FILES = tests/tsan/reload_stress.c tests/tsan/slurmctld.c $(ENFORCE_FILES) \
	$(libresize_la_SOURCES) $(libplan_la_SOURCES) \
	$(libhistory_la_SOURCES) $(libadvice_la_SOURCES) $(librecord_la_SOURCES) \
	$(librequest_la_SOURCES) $(libconfig_la_SOURCES) $(libpolicy_la_SOURCES) \
	$(libunits_la_SOURCES) $(libprocess_la_SOURCES) $(libbase_la_SOURCES)
CLEANFILES = $(EXTRA_PROGRAMS) often.ld reload_stress

reload_stress: $(TSAN_FILES)
	$(AM_V_CCLD)$(CC) $(AM_CPPFLAGS) $(CPPFLAGS) -std=c11 -pthread -O1 -g -fsanitize=thread \
		-o $@ $(filter %.c,$^) $(YAML_LIBS) -lm

# Older sanitizers cannot map their memory under the address randomisation of newer kernels.
check-tsan: reload_stress
	directory=$$(mktemp -d) && trap 'rm -r "$$directory"' EXIT && cd "$$directory" && \
		TSAN_OPTIONS=halt_on_error=1 setarch "$$(uname -m)" -R $(abs_builddir)/reload_stress

# Warnings alone, for another compiler or Slurm: give CC or SLURM_CPPFLAGS.
check-warnings:
	$(COMPILE) -Werror -fsyntax-only $(addprefix $(srcdir)/,$(sort $(filter %.c,$(SOURCES))))

# Packages, from the dist tarball into packages/

EXTRA_DIST = job_submit/often.list job_submit/plugin.sym \
	spank/plugin.sym client/exports.list debian rpm/sfit.spec \
	tests/data tests/fuzz/seeds tests/nvml tests/tsan

deb: dist
	rm -rf packages/$(distdir) packages/*.deb
	mkdir -p packages
	tar -x -f $(distdir).tar.gz -C packages
	cd packages/$(distdir) && debian/rules name-slurm && \
		MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign
	rm -rf packages/$(distdir)

rpm: dist
	rm -f packages/*.rpm
	MAKEFLAGS= rpmbuild -tb $(RPMBUILD_FLAGS) --define 'slurm_version $(SLURM_VERSION)' \
		--define 'slurm_prefix $(SLURM_PREFIX)' --define 'slurm_plugindir $(SLURM_PLUGINDIR)' \
		--define '_topdir $(abs_builddir)/packages/rpmbuild' \
		--define '_rpmdir $(abs_builddir)/packages' \
		--define '_build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' $(distdir).tar.gz
	rm -rf packages/rpmbuild

DISTCHECK_CONFIGURE_FLAGS = --with-slurm=$(SLURM_PREFIX)

.PHONY: check-tsan check-warnings tools fuzzers install-tools install-test-nvml deb rpm
