# For EL8 and EL9, against SchedMD's packages. "make rpm" defines slurm_version from the headers
# that configure found; a plain rpmbuild takes it from slurm-devel.
%{!?slurm_version: %global slurm_version %(rpm -q --qf '%%{VERSION}' slurm-devel | grep -E '^[0-9]' || echo 0.0.0)}
%global slurm_series %(echo %{slurm_version} | cut -d. -f1,2)
%global slurm_plugindir %{_libdir}/slurm
%global __provides_exclude_from ^%{slurm_plugindir}/

Name:           sfit
Version:        1.0.0
# Slurm's version is part of the release, so that a rebuild for a newer Slurm is an upgrade.
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        Slurm job reports and advice (for login nodes)
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make pkgconfig slurm-devel
BuildRequires:  hwloc-devel libyaml-devel jansson-devel libsmartcols-devel zlib-devel
BuildRequires:  libcmocka-devel
Requires:       %{name}-spank%{?_isa} = %{version}-%{release}

%description
The sfit command shows what jobs used and what to ask for next time, and
checks a site's limits and its installation of sfit.

%package controller
Summary:        Slurm submission limits and usage records (for controllers)
Requires:       %{name}-relay%{?_isa} = %{version}-%{release}
Requires:       slurm-slurmctld = %{slurm_version}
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
Requires:       slurm >= %{slurm_series}
Requires:       slurm < %{slurm_series}.999

%description spank
Measures each job from its cgroup. sbatch and srun load it too.

%package relay
Summary:        sfit's helper program for Slurm's daemons

%description relay
Carries usage reports from the nodes to the controller, and on to slurmdbd.

%prep
%setup -q

%build
%configure --with-slurm-plugindir=%{slurm_plugindir}
%make_build

%install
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
* Fri Dec 25 2026 The sfit authors - 1.0.0-1
- First release.
