AC_PREREQ([2.69])
AC_INIT([sfit], [1.2.0])
AC_CONFIG_SRCDIR([job_submit/plugin.c])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0])
PKG_CHECK_MODULES([YAML], [yaml-0.1])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11])
PKG_CHECK_MODULES([SMARTCOLS], [smartcols >= 2.32])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
	[AC_MSG_WARN([cmocka was not found: "make check" will not build])])

# Slurm

AC_ARG_WITH([slurm],
	[AS_HELP_STRING([--with-slurm=PREFIX], [where Slurm is installed @<:@/usr@:>@])],
	[], [with_slurm=/usr])
AS_CASE([$with_slurm],
	[yes], [with_slurm=/usr],
	[/*], [],
	[AC_MSG_ERROR([--with-slurm needs an absolute path, not "$with_slurm"])])

slurm_libdir=
for dir in lib64 "lib/`$CC -print-multiarch 2>/dev/null`" lib; do
	AS_IF([test -e "$with_slurm/$dir/libslurm.so"], [slurm_libdir=$with_slurm/$dir; break])
done
AS_IF([test -z "$slurm_libdir" || test ! -r "$with_slurm/include/slurm/spank.h"],
	[AC_MSG_ERROR([Slurm's headers and libslurm.so are not under $with_slurm.
Install libslurm-dev or slurm-devel, or give --with-slurm=PREFIX.])])

SLURM_LIBS=-lslurm
AS_IF([test "$with_slurm" != /usr], [
	SLURM_CPPFLAGS="-isystem $with_slurm/include"
	SLURM_LIBS="-L$slurm_libdir -Wl,-rpath,$slurm_libdir -lslurm"
])
AC_SUBST([SLURM_PREFIX], [$with_slurm])
AC_SUBST([SLURM_CPPFLAGS])
AC_SUBST([SLURM_LIBS])

AC_MSG_CHECKING([Slurm's version])
saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$SLURM_CPPFLAGS $CPPFLAGS"
AC_COMPUTE_INT([slurm_number], [SLURM_VERSION_NUMBER], [#include <slurm/slurm_version.h>],
	[AC_MSG_ERROR([cannot read slurm/slurm_version.h; sfit needs Slurm 22.05 or later])])
CPPFLAGS=$saved_CPPFLAGS
SLURM_VERSION=`printf %d.%02d.%d $((slurm_number >> 16)) $((slurm_number >> 8 & 255)) $((slurm_number & 255))`
AC_MSG_RESULT([$SLURM_VERSION])
AS_IF([test "$slurm_number" -lt $((22 << 16 | 5 << 8))],
	[AC_MSG_ERROR([sfit needs Slurm 22.05 or later])])
AC_SUBST([SLURM_VERSION])

SLURM_PLUGINDIR=$slurm_libdir/slurm
AS_IF([test -d "$slurm_libdir/slurm-wlm"], [SLURM_PLUGINDIR=$slurm_libdir/slurm-wlm])

# The plugins go where Slurm looks, unless that would leave a prefix that was asked for.
AC_ARG_WITH([slurm-plugindir],
	[AS_HELP_STRING([--with-slurm-plugindir=DIR],
		[where the plugins go @<:@Slurm's own directory; LIBDIR/slurm with another prefix@:>@])],
	[slurmplugindir=$withval SLURM_PLUGINDIR=$withval], [
	slurmplugindir='${libdir}/slurm'
	AS_CASE([$prefix], [NONE | "$with_slurm"],
		[test -d "$SLURM_PLUGINDIR" && slurmplugindir=$SLURM_PLUGINDIR])
])
AC_SUBST([SLURM_PLUGINDIR])
AC_SUBST([slurmplugindir])

# Checks for developers

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith"
WARNING_CFLAGS="$WARNING_CFLAGS -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([sanitizers],
	[AS_HELP_STRING([--enable-sanitizers@<:@=thread@:>@],
		[build with ASan and UBSan, or TSan, for the tests; Slurm cannot load such plugins])])
AS_CASE([$enable_sanitizers],
	[yes], [SANITIZER_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all"],
	[thread], [SANITIZER_CFLAGS=-fsanitize=thread])
AC_SUBST([SANITIZER_CFLAGS])
AM_CONDITIONAL([THREAD_SANITIZER], [test "$enable_sanitizers" = thread])

AC_ARG_ENABLE([fuzzers],
	[AS_HELP_STRING([--enable-fuzzers], [build the libFuzzer programs; needs CC=clang])])
AS_IF([test "$enable_fuzzers" = yes],
	[SANITIZER_CFLAGS="$SANITIZER_CFLAGS -fsanitize=fuzzer-no-link"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([built for Slurm $SLURM_VERSION; the plugins go to $slurmplugindir])
