export const KUBELET_PORT = 10250;

/**
 * What every probe's script starts with. Reports are the container's termination message. That comes back in the pod's
 * status, so the API server need not be able to reach the kubelet.
 */
export const PRELUDE = `
trap 'exit 0' TERM
report() { echo "$*" >>/dev/termination-log; }
within() {
  end=$(($(date +%s) + $1))
  shift
  until "$@" >/dev/null 2>&1; do
    [ "$(date +%s)" -lt $end ] || return 1
    sleep 0.2
  done
}
# Busybox's nc differs from build to build, and its telnet always says why it failed.
knock() {
  said=$(timeout 2 telnet "$1" "$2" </dev/null 2>&1)
  case $?:$said in
    *"Connection refused"*) echo refused ;;
    *"Network is unreachable"*) echo unroutable ;;
    *"can't connect"*) echo rejected ;;
    *Connected* | *Entering* | *closed* | 0:*) echo open ;;
    *) echo dropped ;;
  esac
} 2>/dev/null
connects() { [ "$(knock "$1" "$2")" = open ]; }
arrives() { ping -c 1 -W 1 "$1" || knock "$1" ${KUBELET_PORT} | grep -qE 'open|refused'; }
counter() {
  awk -v group="$1:" -v name="$2" -v six="$3" '$1 == group && column { sum += $column }
    $1 == group { for (i = 2; i <= NF; i++) if ($i == name) column = i }
    $1 == six { sum += $2 } END { print sum + 0 }' /proc/net/snmp*
}
# Busybox's ping cannot forbid fragments, so the kernel's counter has to tell whether a packet went whole.
fragments() { counter Ip FragOKs Ip6FragOKs; }
payload() { case $1 in *:*) echo $(($2 - 48)) ;; *) echo $(($2 - 28)) ;; esac; }
`;

/** A report's lines, each as its words. */
export function linesOf(report: string): string[][] {
  return report.split('\n').map((line) => line.split(' '));
}
