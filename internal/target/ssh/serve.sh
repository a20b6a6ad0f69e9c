# Runs concord's image on a host, and leaves no file there. The lines before
# these set token and define image, which prints the executable. The shell
# never reads on after this block, as its input then holds tests.
{
	umask 077
	folder=
	trap '[ -z "$folder" ] || rm -rf "$folder"' 0
	trap 'exit 2' 1 2 13 15
	for place in "${TMPDIR-}" /tmp /dev/shm /var/tmp "${XDG_RUNTIME_DIR-}" "${HOME-}" .; do
		[ -n "$place" ] && mkdir "$place/$token" 2>/dev/null || continue
		folder=$place/$token
		program=$folder/concord-test
		# With no input it exits at once, unless the folder is full or noexec.
		if image >"$program" && chmod 700 "$program" && "$program" </dev/null; then
			exec 3<"$program"
			if [ -x /proc/$$/fd/3 ]; then
				program=/proc/$$/fd/3
				rm -rf "$folder"
			fi
			echo "$token"
			"$program"
			exit
		fi
		rm -rf "$folder"
	done
	echo 'there is no folder in which a program can be written and run; set TMPDIR to one' >&2
	exit 2
}
