# What the peers share: the matrix, and one cell's build with stackbuild's flags.

cells="x86-64 x86-64-v2 x86-64-v3 arm64"

mirror() {
	echo "${STACKBUILD_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)}"
}

# make_compiler_root FOLDER [PACKAGES] holds what stackbuild's HIP and cross root does.
make_compiler_root() {
	mmdebstrap --mode=root --variant=apt --architectures=amd64,arm64 --skip=check/qemu,cleanup/apt/lists --dpkgopt=force-unsafe-io \
		--include="hipcc,g++,g++-aarch64-linux-gnu,cmake,ninja-build,make,patch,pkgconf,qemu-user,libamdhip64-5:arm64${2:+,$2}" \
		trixie "$1" "deb $(mirror) trixie main" "deb-src $(mirror) trixie main"
}

fetch_source() {
	(cd "$(mktemp -d)" && apt-get source "$1" && rm -rf ./*/debian ./*/.pc && cp -r ./*/. "$OLDPWD")
}

rattler() {
	"$WORK/rattler/bin/rattler-build" build --recipe "$1" --target-platform "$2" --output-dir "$3" --channel conda-forge
}

# aim CELL sets the compilers, their flags and the emulator.
aim() {
	arch=amd64 triplet=x86_64-linux-gnu subdir=linux-64 march= emulator= cross=
	case $1 in
	x86-64-v2) march=-march=$1 emulator="qemu-x86_64 -cpu Nehalem" ;;
	x86-64-v3) march=-march=$1 emulator="qemu-x86_64 -cpu Haswell" ;;
	arm64)
		arch=arm64 triplet=aarch64-linux-gnu subdir=linux-aarch64 emulator=qemu-aarch64
		cross="-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_HIP_COMPILER_TARGET=$triplet -DCMAKE_CXX_COMPILER_TARGET=$triplet"
		;;
	esac
	export CC=$triplet-gcc CXX=$triplet-g++ HIPCXX=/usr/lib/llvm-17/bin/clang++ HCC_AMDGPU_TARGET=${TARGETS//;/,}
	export CFLAGS="-O2 -g $march" CXXFLAGS="-O2 -g $march" LDFLAGS=
	export HIPFLAGS="$CFLAGS --start-no-unused-arguments -Xarch_device -g0 --end-no-unused-arguments"
	if [ "$USE_HIPCC" = true ]; then
		export CXX=hipcc CXXFLAGS=$HIPFLAGS HIPCC_COMPILE_FLAGS_APPEND=--target=$triplet HIPCC_LINK_FLAGS_APPEND=--target=$triplet
	fi
}

# configure SOURCE BUILD PREFIX LIBDIR [OPTION...]
configure() {
	# shellcheck disable=SC2086
	cmake -G Ninja -S "$1" -B "$2" -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$3" -DCMAKE_INSTALL_LIBDIR="$4" \
		-DCMAKE_LIBRARY_ARCHITECTURE=$triplet -DCMAKE_HIP_COMPILER_ROCM_ROOT=/usr -DCMAKE_HIP_COMPILER_ROCM_LIB=/usr/lib/$triplet \
		-DCMAKE_HIP_ARCHITECTURES="$TARGETS" -DGPU_TARGETS="$TARGETS" -DAMDGPU_TARGETS="$TARGETS" $cross $OPTIONS "${@:5}"
}

# check SOURCE PREFIX LIBDIR compiles and runs the test against installed files.
check() {
	local program
	program=$(mktemp)
	# shellcheck disable=SC2086
	$triplet-g++ -O2 -g $march "$1/check.cpp" -I"$2/include" -L"$2/$3" -Wl,--disable-new-dtags,-rpath,"$2/$3" $LINK -o "$program"
	$emulator "$program"
	rm "$program"
}
