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
	-DSFIT_PLUGIN_DIR='"$(slurmplugindir)"' \
	-DSFIT_SOURCE_DIR='"$(abs_top_srcdir)"'
AM_CFLAGS = -std=c11 -pthread -fPIC -fno-semantic-interposition $(WARNING_CFLAGS) \
	$(SANITIZER_CFLAGS)

# One library for each folder. The linker takes from a library only the files that are used.

# In link order: a library uses only those after it.
COMMON_LIBS = liblending.a libprotocol.a libsizing.a libmeasure.a librecord.a libpolicy.a libutil.a
noinst_LIBRARIES = libcli.a librelay.a libspank.a libjob_submit.a libclient.a $(COMMON_LIBS)

libcli_a_SOURCES =
librelay_a_SOURCES =
libspank_a_SOURCES =
libjob_submit_a_SOURCES =
libclient_a_SOURCES =
libprotocol_a_SOURCES =
libsizing_a_SOURCES =
libmeasure_a_SOURCES =
librecord_a_SOURCES =
libpolicy_a_SOURCES =
libutil_a_SOURCES =
check_PROGRAMS =
FUZZERS =
TOOLS =
TSAN_TESTS =
include mk/accounting.am
include mk/controller.am
include mk/node.am
include mk/policy.am
include mk/release.am
include mk/sizing.am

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

check_LIBRARIES = libtest.a
libtest_a_SOURCES = tests/unit/policies.c tests/unit/policies.h tests/unit/figures.h \
	tests/unit/scratch.h tests/unit/unit.h

LDADD = libtest.a libcli.a librelay.a libspank.a $(PROGRAM_LIBS) $(SMARTCOLS_LIBS) $(HWLOC_LIBS) \
	$(CMOCKA_LIBS)
TESTS = $(check_PROGRAMS)
tests_unit_scarcity_test_LDFLAGS = -Wl,--wrap=malloc,--wrap=realloc

# Built on request: `make tools` for the test cluster's PATH, `make fuzzers` with --enable-fuzzers,
# and `make check-tsan` with --enable-sanitizers=thread.
EXTRA_PROGRAMS = $(TOOLS) $(FUZZERS) $(TSAN_TESTS)
CLEANFILES = $(EXTRA_PROGRAMS) $(TEST_NVML)

# The load must be small itself.
tests_workload_LDADD =

# NVIDIA's library for the test cluster, as a recent driver has it and as an old one does.
TEST_NVML = test-nvml.so test-nvml-old.so
$(TEST_NVML): tests/nvml/library.c relay/node/gpu/nvml.h
	$(AM_V_CCLD)$(CC) -D_GNU_SOURCE -I$(top_srcdir) -std=c11 $(WARNING_CFLAGS) $(CFLAGS) -shared \
		-fPIC $(if $(findstring old,$@),-DOLD_DRIVER) -o $@ $<

tools: $(TOOLS) $(TEST_NVML)
fuzzers: $(FUZZERS)
$(FUZZERS): private LDFLAGS += -fsanitize=fuzzer

install-tools: tools
	$(INSTALL_PROGRAM) $(TOOLS) $(DESTDIR)$(bindir)
	$(INSTALL_DATA) $(TEST_NVML) $(DESTDIR)$(pkglibexecdir)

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
	tests/data tests/fuzz/seeds tests/nvml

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
