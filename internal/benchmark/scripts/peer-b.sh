# Peer B: what a careful engineer would script. One ccache serves all cells, build
# folders are kept between runs, and as many cells run at once as there are processors.
set -eu
. "$WORK/scripts/common.sh"

if [ $# = 0 ]; then
	# A cell's second format comes last, when ccache has all of its objects.
	for format in deb conda; do printf "$format %s\n" $cells; done | xargs -L 1 -P "$JOBS" bash "$0"
	exit
fi

format=$1 cell=$2
build=$PWD/peer-b/$format-$cell stage=$PWD/peer-b/$format-$cell.stage
# Without a base folder, a header that CMake generates would make the second format miss.
export CCACHE_DIR=$PWD/peer-b/ccache CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
aim "$cell"
prefix=/usr libdir=lib/$triplet
[ "$format" = deb ] || prefix=/opt/placeholder libdir=lib

if [ "$(cat "$build/targets" 2>/dev/null)" != "$TARGETS" ]; then
	configure src "$build" $prefix "$libdir" -DCMAKE_{C,CXX,HIP}_COMPILER_LAUNCHER=ccache
	echo "$TARGETS" >"$build/targets"
fi
if [ "$format" = conda ]; then flock "$PWD/peer-b/$cell.lock" true; else exec 9>"$PWD/peer-b/$cell.lock" && flock 9; fi
rm -rf "$stage"
DESTDIR=$stage ninja -C "$build" -j "$JOBS" install
exec 9>&-
find "$stage" -type f -name '*.so*' -exec "$triplet-objcopy" --only-keep-debug --compress-debug-sections {} "$build/debug" \; -exec "$triplet-strip" --strip-unneeded {} \;
check src "$stage$prefix" "$libdir"

if [ "$format" = deb ]; then
	mkdir "$stage/DEBIAN"
	printf 'Package: bench\nVersion: 1.0\nArchitecture: %s\nMaintainer: Team <team@example.org>\nDescription: Library\n' $arch >"$stage/DEBIAN/control"
	dpkg-deb -Zzstd -z3 --root-owner-group --build "$stage" "$build.deb"
else
	tar -C "$stage$prefix" --zstd -cf "$build/pkg.tar.zst" .
	zip -0j "$build.conda" "$build/pkg.tar.zst"
fi
