# The tests of threads have no cluster for a relay to work on.
if THREAD_SANITIZER
RELAY_PATH = /bin/true
else
RELAY_PATH = $(pkglibexecdir)/sfit-relay
endif

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(SLURM_CPPFLAGS) \
	$(HWLOC_CFLAGS) $(YAML_CFLAGS) $(ZLIB_CFLAGS) $(JANSSON_CFLAGS) $(SMARTCOLS_CFLAGS) \
	$(CMOCKA_CFLAGS) \
	-DSFIT_RELAY_PATH='"$(RELAY_PATH)"' \
	-DSFIT_COMMAND_PATH='"$(bindir)/sfit"' \
	-DSFIT_PLUGIN_DIR='"$(slurmplugindir)"' \
	-DSFIT_SOURCE_DIR='"$(abs_top_srcdir)"'
AM_CFLAGS = -std=c11 -pthread -fPIC -fno-semantic-interposition $(WARNING_CFLAGS) \
	$(SANITIZER_CFLAGS)

# One library for each folder. The linker takes from a library only the files that are used.

# In link order: a library uses only those after it.
COMMON_LIBS = liblending.a libsizing.a libmeasure.a libprotocol.a librecord.a libpolicy.a libutil.a
noinst_LIBRARIES = libcli.a librelay.a libspank.a libjob_submit.a libclient.a $(COMMON_LIBS)

libcli_a_SOURCES = \
	cli/accounting/jobid.c cli/accounting/jobid.h \
	cli/accounting/query.c cli/accounting/query.h \
	cli/commands.h \
	cli/doctor/cgroups.c \
	cli/doctor/checks.h \
	cli/doctor/controller.c \
	cli/doctor/database.c \
	cli/doctor/diagnosis.c \
	cli/doctor/doctor.c \
	cli/doctor/nodes.c \
	cli/doctor/plugins.c \
	cli/doctor/policy.c \
	cli/doctor/recent_jobs.c \
	cli/doctor/slurm_files.c cli/doctor/slurm_files.h \
	cli/doctor/spools.c \
	cli/doctor/test_job.c \
	cli/files/policy_file.c cli/files/policy_file.h \
	cli/files/saved_cluster.c cli/files/saved_cluster.h \
	cli/metrics/metrics.c \
	cli/metrics/samples.c cli/metrics/samples.h \
	cli/notify/gpus.c \
	cli/notify/mail.c cli/notify/mail.h \
	cli/notify/notify.c \
	cli/notify/people.c cli/notify/people.h \
	cli/notify/sent.c cli/notify/sent.h \
	cli/notify/topics.h \
	cli/notify/waste.c \
	cli/output/chart.c cli/output/chart.h \
	cli/output/columns.c cli/output/columns.h \
	cli/output/export.c cli/output/export.h \
	cli/output/html.c cli/output/html.h cli/output/style.h \
	cli/output/memory.c cli/output/memory.h \
	cli/output/progress.c cli/output/progress.h \
	cli/output/terminal.c cli/output/terminal.h \
	cli/policy/accounts.c cli/policy/accounts.h \
	cli/policy/cases.c cli/policy/cases.h \
	cli/policy/check.c \
	cli/policy/compare.c cli/policy/compare.h \
	cli/policy/describe.c \
	cli/policy/init.c \
	cli/policy/lending.c cli/policy/lending.h \
	cli/policy/limits.c cli/policy/limits.h \
	cli/policy/limits_json.c \
	cli/policy/limits_text.c \
	cli/policy/loopholes.c \
	cli/policy/names.c \
	cli/policy/test.c \
	cli/policy/try.c cli/policy/try.h \
	cli/policy/try_defaults.c \
	cli/policy/try_json.c \
	cli/policy/try_text.c \
	cli/replay/command.c \
	cli/replay/dump.c \
	cli/replay/events.c cli/replay/events.h \
	cli/replay/holding.c cli/replay/holding.h \
	cli/replay/joblog.c cli/replay/joblog.h \
	cli/replay/lines.c \
	cli/replay/needs.c \
	cli/replay/nodes.c cli/replay/nodes.h \
	cli/replay/print.c \
	cli/replay/queue.c cli/replay/queue.h \
	cli/replay/replay.c cli/replay/replay.h \
	cli/replay/rows.c cli/replay/rows.h \
	cli/replay/totals.c cli/replay/totals.h \
	cli/replay/values.c \
	cli/report/assessment.c cli/report/assessment.h \
	cli/report/curves.c \
	cli/report/earlier_runs.c cli/report/earlier_runs.h \
	cli/report/grouping.c cli/report/grouping.h \
	cli/report/job_columns.c cli/report/job_columns.h \
	cli/report/json.c \
	cli/report/kinds.c cli/report/kinds.h \
	cli/report/named.c cli/report/named.h \
	cli/report/nodes.c cli/report/nodes.h \
	cli/report/notes.c cli/report/notes.h \
	cli/report/options.c cli/report/options.h \
	cli/report/page.c \
	cli/report/period.c cli/report/period.h \
	cli/report/profile.c cli/report/profile.h \
	cli/report/remarks.c \
	cli/report/report.c \
	cli/report/running.c \
	cli/report/seff.c \
	cli/report/selection.c cli/report/selection.h \
	cli/report/site.c cli/report/site.h \
	cli/report/steps.c cli/report/steps.h \
	cli/report/summary.c cli/report/summary.h \
	cli/report/top.c \
	cli/report/trend.c \
	cli/report/usage.c cli/report/usage.h \
	cli/report/verdict.c \
	cli/report/waits.h \
	cli/report/wasters.c cli/report/wasters.h \
	cli/report/workflows.c cli/report/workflows.h \
	cli/sbatch/fill.c \
	cli/sbatch/infer.c \
	cli/sbatch/options.c cli/sbatch/options.h \
	cli/sbatch/sbatch.c cli/sbatch/sbatch.h \
	cli/sbatch/script.c

librelay_a_SOURCES = \
	common/measure/this_node.h \
	relay/background.c relay/background.h \
	relay/controller/accounting.c relay/controller/accounting.h \
	relay/controller/backfill.c \
	relay/controller/cluster.c \
	relay/controller/history.c relay/controller/history.h \
	relay/controller/journal_index.c relay/controller/journal_index.h \
	relay/controller/match.c relay/controller/match.h \
	relay/controller/placement.c relay/controller/placement.h \
	relay/controller/publish.c \
	relay/controller/review.c relay/controller/review.h \
	relay/controller/unreported.c \
	relay/log.c relay/log.h \
	relay/node/advise.c \
	relay/node/agent.c \
	relay/node/gpu/amd.c \
	relay/node/gpu/choice.c relay/node/gpu/choice.h \
	relay/node/gpu/driver.h \
	relay/node/gpu/fault.c relay/node/gpu/fault.h \
	relay/node/gpu/nvidia.c \
	relay/node/gpu/nvml.h \
	relay/node/gpu/reader.c relay/node/gpu/reader.h \
	relay/node/lending.c relay/node/lending.h \
	relay/node/outbox.c relay/node/outbox.h \
	relay/node/requeue/jobs.c relay/node/requeue/jobs.h \
	relay/node/requeue/loan.c \
	relay/node/requeue/requeue.c \
	relay/node/running.c relay/node/running.h \
	relay/node/scratch_walker.c relay/node/scratch_walker.h \
	relay/node/sender.c relay/node/sender.h \
	relay/relay.h

libspank_a_SOURCES = \
	spank/agent.c spank/agent.h \
	spank/attempt.c spank/attempt.h \
	spank/cores.c spank/cores.h \
	spank/fallback_guard.c spank/fallback_guard.h \
	spank/farewell.c spank/farewell.h \
	spank/finish.c spank/finish.h \
	spank/gpus.c spank/gpus.h \
	spank/limit.c spank/limit.h \
	spank/meter.c spank/meter.h \
	spank/oom_events.c spank/oom_events.h \
	spank/sampler.c spank/sampler.h \
	spank/slurmd.c spank/slurmd.h \
	spank/srun.c spank/srun.h \
	spank/summary.c spank/summary.h \
	spank/watcher.c spank/watcher.h

libjob_submit_a_SOURCES = \
	job_submit/account_limits.c job_submit/account_limits.h \
	job_submit/advice.c job_submit/advice.h \
	job_submit/cache/cluster.c \
	job_submit/cache/current.c job_submit/cache/current.h \
	job_submit/cache/history.c job_submit/cache/history.h \
	job_submit/cache/nodes.c job_submit/cache/nodes.h \
	job_submit/cache/owners.c job_submit/cache/owners.h \
	job_submit/cache/policy.c \
	job_submit/calls.c job_submit/calls.h \
	job_submit/endings.c job_submit/endings.h \
	job_submit/environment.c job_submit/environment.h \
	job_submit/facts.c job_submit/facts.h \
	job_submit/journal.c job_submit/journal.h \
	job_submit/log.c job_submit/log.h \
	job_submit/put_back.c job_submit/put_back.h \
	job_submit/reply.c job_submit/reply.h \
	job_submit/rewrite.c job_submit/rewrite.h \
	job_submit/sizing.c job_submit/sizing.h \
	job_submit/slurmctld.h \
	job_submit/spread.c job_submit/spread.h \
	job_submit/submit.c job_submit/submit.h \
	job_submit/submit_line.c job_submit/submit_line.h \
	job_submit/thread/worker.c job_submit/thread/worker.h \
	job_submit/update.c job_submit/update.h

libclient_a_SOURCES = \
	client/accounting.c client/accounting.h \
	client/attempt.c client/attempt.h \
	client/compat.h \
	client/controller.c client/controller.h \
	client/database.c client/database.h \
	client/describe.c client/describe.h \
	client/filter.c client/filter.h \
	client/job.c client/job.h \
	client/plugins.c client/plugins.h \
	client/row.c client/row.h \
	client/session.c client/session.h \
	client/shapes.c client/shapes.h \
	client/slurm_conf.c client/slurm_conf.h \
	client/tres.c client/tres.h

liblending_a_SOURCES = \
	common/lending/guard.c common/lending/guard.h \
	common/lending/stop.c common/lending/stop.h \
	common/lending/tmpfs.c common/lending/tmpfs.h \
	common/lending/watched.c common/lending/watched.h

libprotocol_a_SOURCES = \
	common/protocol/journal.c common/protocol/journal.h \
	common/protocol/live_table.c common/protocol/live_table.h \
	common/protocol/protocol.c common/protocol/protocol.h \
	common/protocol/queue.c common/protocol/queue.h \
	common/protocol/update.c common/protocol/update.h

libsizing_a_SOURCES = \
	common/sizing/advice.c common/sizing/advice.h \
	common/sizing/comparison.c common/sizing/comparison.h \
	common/sizing/ending.c common/sizing/ending.h \
	common/sizing/estimate.c common/sizing/estimate.h \
	common/sizing/fit.c common/sizing/fit.h \
	common/sizing/hint.c common/sizing/hint.h \
	common/sizing/history.c common/sizing/history.h \
	common/sizing/history_file.c common/sizing/history_file.h \
	common/sizing/kind.c common/sizing/kind.h \
	common/sizing/lenders.c common/sizing/lenders.h \
	common/sizing/past_run.c common/sizing/past_run.h \
	common/sizing/phrase.c common/sizing/phrase.h \
	common/sizing/plan.c common/sizing/plan.h \
	common/sizing/planning.c common/sizing/planning.h \
	common/sizing/rerun.c common/sizing/rerun.h \
	common/sizing/room.c common/sizing/room.h \
	common/sizing/run.c common/sizing/run.h \
	common/sizing/submit_line.c common/sizing/submit_line.h \
	common/sizing/victim.c common/sizing/victim.h

libmeasure_a_SOURCES = \
	common/measure/cgroup.c common/measure/cgroup.h \
	common/measure/cgroup_files.c common/measure/cgroup_files.h \
	common/measure/finish.c common/measure/finish.h \
	common/measure/gpu_files.c common/measure/gpu_files.h \
	common/measure/gpu_tally.c common/measure/gpu_tally.h \
	common/measure/live.c common/measure/live.h \
	common/measure/need.c common/measure/need.h \
	common/measure/options.c common/measure/options.h \
	common/measure/outbox.c common/measure/outbox.h \
	common/measure/processes.c common/measure/processes.h \
	common/measure/scratch.c common/measure/scratch.h \
	common/measure/spool.c common/measure/spool.h \
	common/measure/step_tally.c common/measure/step_tally.h \
	common/measure/tally.c common/measure/tally.h \
	common/measure/trace.c common/measure/trace.h \
	common/measure/walker.c common/measure/walker.h

librecord_a_SOURCES = \
	common/record/comment.c common/record/comment.h \
	common/record/curve.c common/record/curve.h \
	common/record/figure.h \
	common/record/gpu.c common/record/gpu.h \
	common/record/js1.c common/record/js1.h \
	common/record/merge.c common/record/merge.h \
	common/record/node_report.c common/record/node_report.h \
	common/record/record.c common/record/record.h \
	common/record/sfit1.c \
	common/record/step.c common/record/step.h

libpolicy_a_SOURCES = \
	common/policy/access.c common/policy/access.h \
	common/policy/cluster/allocation.c common/policy/cluster/allocation.h \
	common/policy/cluster/cluster.c common/policy/cluster/cluster.h \
	common/policy/cluster/description.c common/policy/cluster/description.h \
	common/policy/cluster/hardware.c common/policy/cluster/hardware.h \
	common/policy/config/conditions.c \
	common/policy/config/config.c common/policy/config/config.h \
	common/policy/config/contradictions.c \
	common/policy/config/files.c common/policy/config/files.h \
	common/policy/config/findings.c common/policy/config/findings.h \
	common/policy/config/notify.c \
	common/policy/config/parts.c \
	common/policy/config/reader.c common/policy/config/reader.h \
	common/policy/config/settings.c \
	common/policy/config/shapes.c \
	common/policy/config/syntax.c \
	common/policy/config/tree.c common/policy/config/tree.h \
	common/policy/config/values.c \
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
	common/policy/engine/overview.c \
	common/policy/engine/pass.c common/policy/engine/pass.h \
	common/policy/engine/rewrite.c \
	common/policy/engine/submission.c \
	common/policy/engine/update.c \
	common/policy/engine/view.c \
	common/policy/engine/words.c \
	common/policy/job/field.c common/policy/job/field.h \
	common/policy/job/hosts.c common/policy/job/hosts.h \
	common/policy/job/job.c common/policy/job/job.h \
	common/policy/job/licenses.c common/policy/job/licenses.h \
	common/policy/job/part.c common/policy/job/part.h \
	common/policy/job/pattern.c common/policy/job/pattern.h \
	common/policy/job/pool.c common/policy/job/pool.h \
	common/policy/job/quantity.c common/policy/job/quantity.h \
	common/policy/job/sizing.h \
	common/policy/job/verdict.h \
	common/policy/messages.c common/policy/messages.h \
	common/policy/model.c common/policy/model.h \
	common/policy/notify.h \
	common/policy/overview.h \
	common/policy/policy.h \
	common/policy/request/count.c common/policy/request/count.h \
	common/policy/request/desc.c common/policy/request/desc.h \
	common/policy/request/mail.c common/policy/request/mail.h \
	common/policy/request/owner.c common/policy/request/owner.h \
	common/policy/request/release.h \
	common/policy/request/tres.c common/policy/request/tres.h \
	common/policy/terms.h

libutil_a_SOURCES = \
	common/util/clock.h \
	common/util/file.c common/util/file.h \
	common/util/hash.h \
	common/util/line.c common/util/line.h \
	common/util/span.h \
	common/util/spawn.c common/util/spawn.h \
	common/util/supervisor.c common/util/supervisor.h \
	common/util/text.c common/util/text.h \
	common/util/thread.h \
	common/util/units.c common/util/units.h

# Plugins

slurmplugin_PROGRAMS = job_submit_sfit.so spank_sfit.so

# A plugin stays mapped, since its threads may outlive dlclose. It is bound at load, so that a Slurm
# that lacks a function says so then, not at the first job. It exports only what its map lists.
PLUGIN_LINK_FLAGS = -shared -Wl,-z,nodelete -Wl,-z,now -Wl,--as-needed
PLUGIN_LIBS = $(COMMON_LIBS) $(YAML_LIBS) -lm

job_submit_sfit_so_SOURCES = job_submit/plugin.c
job_submit_sfit_so_LDADD = libjob_submit.a $(PLUGIN_LIBS)
job_submit_sfit_so_LDFLAGS = $(PLUGIN_LINK_FLAGS) \
	-Wl,--version-script=$(srcdir)/job_submit/plugin.map

spank_sfit_so_SOURCES = spank/plugin.c
spank_sfit_so_LDADD = libspank.a $(PLUGIN_LIBS) $(HWLOC_LIBS)
spank_sfit_so_LDFLAGS = $(PLUGIN_LINK_FLAGS) -Wl,--version-script=$(srcdir)/spank/plugin.map

# Programs

bin_PROGRAMS = sfit
pkglibexec_PROGRAMS = sfit-relay

# libresolv has the base64 coder.
PROGRAM_LIBS = libclient.a $(PLUGIN_LIBS) $(SLURM_LIBS) $(ZLIB_LIBS) $(JANSSON_LIBS) -lresolv -ldl

# Slurm's storage plugin must find a symbol in the program: see client/database.c.
PROGRAM_LINK_FLAGS = -Wl,--dynamic-list=$(srcdir)/client/exports.list

sfit_SOURCES = cli/main.c
sfit_LDADD = libcli.a $(PROGRAM_LIBS) $(SMARTCOLS_LIBS)
sfit_LDFLAGS = $(PROGRAM_LINK_FLAGS)

sfit_relay_SOURCES = relay/main.c
sfit_relay_LDADD = librelay.a $(PROGRAM_LIBS)
sfit_relay_LDFLAGS = $(PROGRAM_LINK_FLAGS)

# The manual and the examples

dist_man_MANS = docs/man/job_submit_sfit.8 docs/man/sfit.1 docs/man/sfit.yaml.5 \
	docs/man/spank_sfit.8
nobase_dist_doc_DATA = NEWS README.md \
	docs/advice.md docs/architecture.md docs/benchmarks.md docs/glossary.md docs/gpus.md \
	docs/guide-admins.md docs/guide-researchers.md docs/install.md docs/lending.md \
	docs/monitoring.md docs/notify.md docs/operations.md docs/parts.md docs/policy.md \
	docs/record.md docs/replay.md docs/reports.md docs/retry.md docs/sizing.md \
	docs/slurm-faults.md docs/submit.md docs/top.png \
	docs/internals/README.md docs/internals/cluster-description.md \
	docs/internals/contributing.md docs/internals/delivery.md docs/internals/design.md \
	docs/internals/gpus.md docs/internals/kinds.md docs/internals/lending.md \
	docs/internals/measuring.md docs/internals/policy-engine.md \
	docs/internals/record-format.md docs/internals/replay.md docs/internals/reports.md \
	docs/internals/retry.md docs/internals/sizing.md
dist_pkgdata_DATA = etc/alerts.yml etc/plugstack.conf etc/sfit.schema.json etc/sfit.yaml
sitesdir = $(pkgdatadir)/sites
dist_sites_DATA = etc/sites/ftp-as-published.yaml etc/sites/ftp.yaml etc/sites/medusa.yaml \
	etc/sites/tahoma.yaml etc/sites/teaching.yaml \
	etc/sites/ftp.test.yaml etc/sites/medusa.test.yaml etc/sites/tahoma.test.yaml \
	etc/sites/teaching.test.yaml
completionsdir = $(datadir)/bash-completion/completions
dist_completions_DATA = etc/completion/sfit

# Tests. Each program is one file of the same name, and may use any library.

check_PROGRAMS = \
	tests/unit/advice_test \
	tests/unit/base_test \
	tests/unit/cgroup_test \
	tests/unit/cluster_test \
	tests/unit/config_test \
	tests/unit/curve_test \
	tests/unit/disk_test \
	tests/unit/effort_test \
	tests/unit/engine_test \
	tests/unit/finish_test \
	tests/unit/gpu_test \
	tests/unit/guard_test \
	tests/unit/history_test \
	tests/unit/journal_index_test \
	tests/unit/journal_test \
	tests/unit/kind_test \
	tests/unit/live_test \
	tests/unit/manual_test \
	tests/unit/match_test \
	tests/unit/merge_test \
	tests/unit/modes_test \
	tests/unit/need_test \
	tests/unit/parts_test \
	tests/unit/property_test \
	tests/unit/record_test \
	tests/unit/release_test \
	tests/unit/replay_test \
	tests/unit/report_test \
	tests/unit/request_test \
	tests/unit/retry_test \
	tests/unit/rules_test \
	tests/unit/words_test \
	tests/unit/sbatch_test \
	tests/unit/scarcity_test \
	tests/unit/spank_test \
	tests/unit/spool_test \
	tests/unit/step_test \
	tests/unit/units_test \
	tests/unit/update_test \
	tests/unit/workflows_test

check_LIBRARIES = libtest.a
libtest_a_SOURCES = tests/unit/policies.c tests/unit/policies.h tests/unit/figures.h \
	tests/unit/scratch.h tests/unit/unit.h

LDADD = libtest.a libcli.a librelay.a libspank.a $(PROGRAM_LIBS) $(SMARTCOLS_LIBS) $(HWLOC_LIBS) \
	$(CMOCKA_LIBS)
TESTS = $(check_PROGRAMS)
tests_unit_finish_test_LDFLAGS = -Wl,--wrap=getrandom,--wrap=nanosleep,--wrap=sfit_spool_call_agent
tests_unit_guard_test_LDFLAGS = -Wl,--wrap=sfit_stop_job
tests_unit_scarcity_test_LDFLAGS = -Wl,--wrap=malloc,--wrap=realloc

# Built on request: `make tools` for the test cluster's PATH, `make fuzzers` with --enable-fuzzers,
# and `make check-tsan` with --enable-sanitizers=thread.
TOOLS = \
	tests/bench/decide_bench \
	tests/bench/description_bench \
	tests/bench/history_bench \
	tests/bench/merge_bench \
	tests/bench/running_bench \
	tests/jobdesc \
	tests/workload
FUZZERS = \
	tests/fuzz/cases_fuzz \
	tests/fuzz/config_fuzz \
	tests/fuzz/description_fuzz \
	tests/fuzz/dump_fuzz \
	tests/fuzz/history_fuzz \
	tests/fuzz/journal_fuzz \
	tests/fuzz/kind_fuzz \
	tests/fuzz/node_report_fuzz \
	tests/fuzz/record_fuzz \
	tests/fuzz/sbatch_fuzz \
	tests/fuzz/tally_fuzz \
	tests/fuzz/tres_fuzz \
	tests/fuzz/units_fuzz \
	tests/fuzz/update_fuzz
TSAN_TESTS = \
	tests/tsan/intake_stress \
	tests/tsan/reload_stress \
	tests/tsan/sampler_stress
EXTRA_PROGRAMS = $(TOOLS) $(FUZZERS) $(TSAN_TESTS)
CLEANFILES = $(EXTRA_PROGRAMS) $(TEST_NVML) test-shelter.so

tests_tsan_intake_stress_SOURCES = tests/tsan/intake_stress.c tests/tsan/slurmctld.c \
	job_submit/plugin.c
tests_tsan_intake_stress_LDADD = libjob_submit.a $(PLUGIN_LIBS)
tests_tsan_reload_stress_SOURCES = tests/tsan/reload_stress.c tests/tsan/slurmctld.c \
	job_submit/plugin.c
tests_tsan_reload_stress_LDADD = libjob_submit.a $(PLUGIN_LIBS)

# The load must be small itself.
tests_workload_LDADD =

# NVIDIA's library for the test cluster, as a recent driver has it and as an old one does.
TEST_NVML = test-nvml.so test-nvml-old.so
$(TEST_NVML): tests/nvml/library.c relay/node/gpu/nvml.h
	$(AM_V_CCLD)$(CC) -D_GNU_SOURCE -I$(top_srcdir) -std=c11 $(WARNING_CFLAGS) $(CFLAGS) -shared \
		-fPIC $(if $(findstring old,$@),-DOLD_DRIVER) -o $@ $<

test-shelter.so: tests/harness/spank_shelter.c
	$(AM_V_CCLD)$(CC) -D_GNU_SOURCE $(SLURM_CPPFLAGS) -std=c11 $(WARNING_CFLAGS) $(CFLAGS) -shared \
		-fPIC -o $@ $<

tools: $(TOOLS) $(TEST_NVML) test-shelter.so
fuzzers: $(FUZZERS)
$(FUZZERS): private LDFLAGS += -fsanitize=fuzzer

install-tools: tools
	$(INSTALL_PROGRAM) $(TOOLS) $(DESTDIR)$(bindir)
	$(INSTALL_DATA) $(TEST_NVML) test-shelter.so $(DESTDIR)$(pkglibexecdir)

# Older sanitizers cannot map their memory under the address randomisation of newer kernels.
check-tsan: $(TSAN_TESTS)
	for test in $(TSAN_TESTS); do \
		directory=$$(mktemp -d) && \
		(cd "$$directory" && TSAN_OPTIONS=halt_on_error=1 \
			setarch "$$(uname -m)" -R $(abs_builddir)/$$test) && \
		rm -r "$$directory" || exit; \
	done

# Warnings alone, for another compiler or Slurm: give CC or SLURM_CPPFLAGS.
check-warnings:
	$(COMPILE) -Werror -fsyntax-only $(addprefix $(srcdir)/,$(sort $(filter %.c,$(SOURCES))))

# Packages, from the dist tarball into packages/

EXTRA_DIST = job_submit/plugin.map spank/plugin.map client/exports.list debian rpm/sfit.spec \
	tests/data tests/fuzz/seeds tests/harness/spank_shelter.c tests/nvml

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

.PHONY: check-tsan check-warnings tools fuzzers install-tools deb rpm
