# Runs a command in the peers' root, where the working folders have the same paths.
exec unshare --mount sh -ec '
	for dir in /dev /proc /etc/ssl "$WORK" "$REPOSITORY"; do
		mkdir -p "$WORK/root$dir"
		mount --rbind "$dir" "$WORK/root$dir"
	done
	exec chroot "$WORK/root" env --chdir="$PWD" PATH=/usr/bin:/usr/sbin "$@"' enter "$@"
