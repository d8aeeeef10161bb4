ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(SLURM_CPPFLAGS) \
	$(HWLOC_CFLAGS) $(YAML_CFLAGS) $(ZLIB_CFLAGS) $(JANSSON_CFLAGS) $(SMARTCOLS_CFLAGS) \
	$(CMOCKA_CFLAGS) \
	-DSFIT_RELAY_PATH='"$(pkglibexecdir)/sfit-relay"' \
	-DSFIT_PLUGIN_DIR='"$(slurmplugindir)"' \
	-DSFIT_SOURCE_DIR='"$(abs_top_srcdir)"'
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS) $(SANITIZER_CFLAGS)

# A plugin stays mapped, since its threads may outlive dlclose, and exports only what its .sym
# file lists, since Slurm's own symbols share the namespace.
PLUGIN_LINK_FLAGS = -module -avoid-version -shared -Wl,-z,nodelete
FUZZ_LINK_FLAGS = -fsanitize=fuzzer

bin_PROGRAMS = sfit
pkglibexec_PROGRAMS =
slurmplugin_LTLIBRARIES = job_submit_sfit.la
noinst_LTLIBRARIES = libbase.la
check_PROGRAMS = tests/unit/base_test
TESTS = $(check_PROGRAMS)
dist_man_MANS = docs/man/sfit.1 docs/man/sfit.yaml.5 docs/man/job_submit_sfit.8 \
	docs/man/spank_sfit.8
nobase_dist_doc_DATA = README.md docs/contributing.md docs/install.md docs/policy.md \
	docs/record.md docs/reports.md docs/submit.md
dist_pkgdata_DATA = etc/plugstack.conf etc/sfit.schema.json etc/sfit.yaml
sitesdir = $(pkgdatadir)/sites
dist_sites_DATA = etc/sites/ftp-as-published.yaml etc/sites/ftp.yaml etc/sites/medusa.yaml \
	etc/sites/tahoma.yaml etc/sites/teaching.yaml
completionsdir = $(datadir)/bash-completion/completions
dist_completions_DATA = etc/completion/sfit
noinst_HEADERS = tests/unit/figures.h tests/unit/scratch.h tests/unit/unit.h
EXTRA_DIST = job_submit/plugin.sym debian rpm/sfit.spec tests/data tests/fuzz/seeds
CLEANFILES =

# Built on request: `make tools` for the test cluster's PATH, `make fuzzers` with --enable-fuzzers.
TOOLS =
FUZZERS =
EXTRA_PROGRAMS = $(TOOLS) $(FUZZERS)

libbase_la_SOURCES = common/base/text.c common/base/text.h common/base/file.c common/base/file.h

tests_unit_base_test_LDADD = libbase.la $(CMOCKA_LIBS)

job_submit_sfit_la_SOURCES = job_submit/plugin.c
job_submit_sfit_la_LIBADD = libbase.la
# Bound at load: a Slurm that lacks a function says so at start-up, not at the first job.
job_submit_sfit_la_LDFLAGS = $(PLUGIN_LINK_FLAGS) -Wl,-z,now \
	-export-symbols $(srcdir)/job_submit/plugin.sym

sfit_SOURCES = cli/main.c cli/commands.h \
	cli/doctor/cgroups.c cli/doctor/checks.h cli/doctor/controller.c cli/doctor/database.c \
	cli/doctor/diagnosis.c cli/doctor/diagnosis.h cli/doctor/doctor.c cli/doctor/plugins.c \
	cli/doctor/recent_jobs.c cli/doctor/slurm_files.c cli/doctor/slurm_files.h \
	cli/doctor/spools.c cli/doctor/test_job.c
sfit_LDADD = libbase.la $(SLURM_LIBS)
sfit_LDFLAGS =

include engine.am
include submit.am
include measure.am
include deliver.am
include reports.am
sfit_LDADD += libjournal.la libusage.la librecord.la libbase.la

tools: $(TOOLS)
fuzzers: $(FUZZERS)

install-tools: $(TOOLS)
	for tool in $(TOOLS); do $(INSTALL_PROGRAM) $$tool $(DESTDIR)$(bindir) || exit; done

# Slurm finds plugins by name; libtool's archives would only litter its directory.
install-data-hook:
	rm -f $(addprefix $(DESTDIR)$(slurmplugindir)/,$(slurmplugin_LTLIBRARIES))

uninstall-hook:
	rm -f $(addprefix $(DESTDIR)$(slurmplugindir)/,$(slurmplugin_LTLIBRARIES:.la=.so))

# Packages, from the dist tarball into packages/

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
		--define '_topdir $(abs_builddir)/packages/rpmbuild' \
		--define '_rpmdir $(abs_builddir)/packages' \
		--define '_build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' $(distdir).tar.gz
	rm -rf packages/rpmbuild

DISTCHECK_CONFIGURE_FLAGS = --with-slurm=$(SLURM_PREFIX)

.PHONY: tools fuzzers install-tools deb rpm
