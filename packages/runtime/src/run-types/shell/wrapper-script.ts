/**
 * Runs between the host and a command, so that the command survives the host's death.
 * $1 is the run's folder, the rest is the command, and descriptor 3 leads to the host.
 *
 * - Output goes to a named pipe, which a later host can open. The command holds it for reading
 *   too, so with no host it blocks instead of dying of SIGPIPE.
 * - The command starts only once the host has answered, and so has recorded this process.
 * - The trap keeps this shell alive through `kill 0`, and is not inherited.
 * - The exit code goes to a file as well as to the host.
 * - A pipe loses its content when the last holder exits. So unless the host acknowledges that it
 *   has read everything, the rest is saved to a file. The write end is closed so `dd` sees EOF.
 */
export const wrapperScript = `trap : HUP INT QUIT TERM USR1 USR2 PIPE
test -p "$1/pipe" || command -p mkfifo -m 600 "$1/pipe" 2>&3 || exit
exec 4<>"$1/pipe"
echo ready >&3
read -r _ <&3 || exit
(shift; exec "$@" >&4 2>&4 3>&- 4>&-)
set -- "$1" $?
echo $2 >"$1/exit"
echo $2 >&3 && read -r _ <&3 && exit
exec <"$1/pipe" 4>&-
command -p dd bs=1048576 count=1 >"$1/rest"`;
