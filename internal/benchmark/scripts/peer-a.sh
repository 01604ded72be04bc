# Peer A: sbuild and rattler-build for each cell, as many at once as there are processors.
set -eu
. "$WORK/scripts/common.sh"

case ${1:-all} in
all)
	for format in deb conda; do printf "$format %s\n" $cells; done | xargs -L 1 -P "$JOBS" bash "$0"
	;;
deb)
	aim "$2"
	dir=$PWD/peer-a/deb-$2/bench
	mkdir -p "$dir/debian/source"
	cp -r src/. "$WORK/scripts/common.sh" "$dir"
	cd "$dir"
	echo '3.0 (native)' >debian/source/format
	printf 'bench (1.0) trixie; urgency=medium\n\n  * Benchmark.\n\n -- Team <team@example.org>  Mon, 04 Jan 2027 00:00:00 +0000\n' >debian/changelog
	printf 'Source: bench\nMaintainer: Team <team@example.org>\nBuild-Depends: debhelper-compat (= 13)\n\n' >debian/control
	printf 'Package: bench\nArchitecture: any\nDepends: ${shlibs:Depends}\nDescription: Library\n' >>debian/control
	{
		declare -p TARGETS OPTIONS LINK USE_HIPCC JOBS
		echo ". ./common.sh; aim $2; configure . cell-build /usr lib/$triplet; DESTDIR=\$PWD/debian/bench ninja -C cell-build -j \$JOBS install"
		echo "check . \$PWD/debian/bench/usr lib/$triplet"
	} >debian/build.sh
	printf '#!/usr/bin/make -f\n%%:\n\tdh $@ --buildsystem=none\noverride_dh_dwz:\noverride_dh_auto_install:\n\tbash -e debian/build.sh\n' >debian/rules
	chmod +x debian/rules
	sbuild --chroot-mode=unshare --chroot="$WORK/root.tar" --dist=trixie --host=$arch --no-clean-source --no-run-lintian \
		--no-apt-update --no-apt-upgrade --no-apt-distupgrade --no-apt-clean --verbose
	;;
conda)
	aim "$2"
	dir=$PWD/peer-a/conda-$2
	mkdir -p "$dir"
	{
		declare -p TARGETS OPTIONS LINK USE_HIPCC JOBS
		echo ". $WORK/scripts/common.sh; aim $2; configure . cell-build \$PREFIX lib; ninja -C cell-build -j \$JOBS install; check . \$PREFIX lib"
	} >"$dir/build.sh"
	printf 'package: {name: bench, version: "1.0"}\nsource: {path: %s/src, use_gitignore: false}\n' "$PWD" >"$dir/recipe.yaml"
	REPOSITORY=$WORK/scripts bash "$WORK/scripts/enter.sh" bash -ec ". $WORK/scripts/common.sh; rattler $dir/recipe.yaml $subdir $dir/output"
	;;
esac
