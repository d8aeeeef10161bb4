# For EL8 and EL9. "make rpm" defines slurm_prefix, slurm_plugindir and slurm_version as configure
# found them. A plain rpmbuild takes Slurm to be under /usr.
%{!?slurm_prefix: %global slurm_prefix /usr}
%{!?slurm_plugindir: %global slurm_plugindir %{_libdir}/slurm}

# The package that has Slurm's headers, such as slurm-devel or OpenHPC's slurm-devel-ohpc, gives the
# names of the others. It is "none" if Slurm did not come from RPMs.
%global slurm_header %{slurm_prefix}/include/slurm/spank.h
%{!?slurm_devel: %global slurm_devel %(test -e %{slurm_header} && { rpm -qf --qf '%%{NAME}' %{slurm_header} | grep -e '^[^ ]*-devel' || echo none; } || echo slurm-devel)}
%global slurm_base %(echo %{slurm_devel} | sed s/-devel//)
%global slurm_controller %(echo %{slurm_devel} | sed s/-devel/-slurmctld/)
%{!?slurm_version: %global slurm_version %(rpm -q --qf '%%{VERSION}' %{slurm_devel} | grep -E '^[0-9]' || echo 0.0.0)}
%global slurm_series %(echo %{slurm_version} | cut -d. -f1,2)
%global __provides_exclude_from ^%{slurm_plugindir}/
%if "%{slurm_devel}" == "none"
%global __requires_exclude ^libslurm
%endif

Name:           sfit
Version:        1.2.0
# Slurm's version is part of the release, so that a rebuild for a newer Slurm is an upgrade.
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        Slurm job reports and advice (for login nodes)
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make pkgconfig
BuildRequires:  hwloc-devel libyaml-devel jansson-devel libsmartcols-devel zlib-devel
BuildRequires:  libcmocka-devel
%if "%{slurm_devel}" != "none"
BuildRequires:  %{slurm_devel}
%endif
Requires:       %{name}-spank%{?_isa} = %{version}-%{release}

%description
The sfit command shows what jobs used and what to ask for next time, and
checks a site's limits and its installation of sfit.

%package controller
Summary:        Slurm submission limits and usage records (for controllers)
Requires:       %{name}-relay%{?_isa} = %{version}-%{release}
%if "%{slurm_devel}" != "none"
Requires:       %{slurm_controller} = %{slurm_version}
%endif
Recommends:     %{name}

%description controller
The job_submit plugin holds requests to the limits in sfit.yaml, and takes the
nodes' usage reports. slurmctld does not start with a plugin that was built for
any other version, so this package holds Slurm at that version.

%package node
Summary:        Slurm usage records (for compute nodes)
Requires:       %{name}-spank%{?_isa} = %{version}-%{release}
Requires:       %{name}-relay%{?_isa} = %{version}-%{release}

%description node
All that a compute node needs to measure its jobs and report on them.

%package spank
Summary:        sfit's SPANK plugin
%if "%{slurm_devel}" != "none"
Requires:       %{slurm_base} >= %{slurm_series}
Requires:       %{slurm_base} < %{slurm_series}.999
%endif

%description spank
Measures each job from its cgroup. sbatch and srun load it too.

%package relay
Summary:        sfit's helper program for Slurm's daemons

%description relay
Carries usage reports from the nodes to the controller, and on to slurmdbd.

%prep
%setup -q

%build
%configure --with-slurm=%{slurm_prefix} --with-slurm-plugindir=%{slurm_plugindir}
%make_build

%install
# Lets the programs keep a run path to a libslurm outside /usr.
export QA_RPATHS=0x0002
%make_install

%check
%make_build check

%files
%{_bindir}/sfit
%{_datadir}/sfit
%{_datadir}/bash-completion/completions/sfit
%{_mandir}/man1/sfit.1*
%{_mandir}/man5/sfit.yaml.5*
%doc %{_datadir}/doc/sfit

%files controller
%{slurm_plugindir}/job_submit_sfit.so
%{_mandir}/man8/job_submit_sfit.8*

%files node

%files spank
%license COPYING
%{slurm_plugindir}/spank_sfit.so
%{_mandir}/man8/spank_sfit.8*

%files relay
%license COPYING
%{_libexecdir}/sfit

%changelog
* Sun Jan 03 2027 The sfit authors - 1.2.0-1
- Lending of memory, and one node agent. NEWS has the upgrade steps.

* Tue Dec 29 2026 The sfit authors - 1.1.0-1
- Advice from history, retry, automatic memory, replay, GPUs, disk and running jobs.

* Fri Dec 25 2026 The sfit authors - 1.0.0-1
- First release.
