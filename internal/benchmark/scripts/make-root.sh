# Makes the peers' root: a folder, and the same as a tar file for sbuild.
set -eu
. scripts/common.sh
rm -rf root
make_compiler_root root apt-utils,build-essential,crossbuild-essential-arm64,libc6-dev:arm64,libstdc++-14-dev:arm64,debhelper,fakeroot,ccache,rocm-cmake,patchelf,zip,zstd,ca-certificates

# These cannot be installed beside hipcc, so only their files for the target are taken.
chroot root sh -ec 'cd /tmp
	apt-get download libamdhip64-dev:arm64 libamd-comgr-dev:arm64 libhsa-runtime-dev:arm64 libhiprtc-builtins5:arm64 libclang-rt-17-dev:arm64
	for package in *.deb; do dpkg-deb --fsys-tarfile "$package" | tar -xC / --wildcards "*aarch64*"; done
	rm *.deb'
micromamba create --yes --prefix "$WORK/rattler" --channel conda-forge rattler-build
tar -C root -cf root.unfinished .
mv root.unfinished root.tar
