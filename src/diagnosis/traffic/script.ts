export const PORT = 8080;

export const SERVER_SCRIPT = `
trap 'exit 0' TERM
echo probe >/tmp/index.html
httpd -f -p ${PORT} -h /tmp &
wait $!
`;

/**
 * Takes the servers' addresses as arguments, and leaves a line for each check, `name subject outcome detail`, as its
 * termination message. That comes back in the pod's status, so the API server need not be able to reach the kubelet.
 */
export const CLIENT_SCRIPT = `
report() { echo "$*" >>/dev/termination-log; }
within() {
  end=$(($(date +%s) + $1))
  shift
  until "$@" >/dev/null 2>&1; do
    [ "$(date +%s)" -lt $end ] || return 1
    sleep 0.2
  done
}
fetch() {
  case $1 in *:*) host="[$1]" ;; *) host=$1 ;; esac
  timeout 2 wget -q -O - "http://$host:${PORT}/" | grep -q probe
}
resolve() {
  case $SERVICE in *:*) type=aaaa ;; *) type=a ;; esac
  timeout 3 nslookup -type=$type "probe.$(awk '$1 == "search" { print $2 }' /etc/resolv.conf)" | grep -qF "$SERVICE"
}
check() {
  name=$1 subject=$2
  shift 2
  if within "$@"; then report "$name $subject passed"; else report "$name $subject failed"; fi
}
fragments() {
  awk '$1 == "Ip:" && column { sum += $column } $1 == "Ip:" { for (i = 2; i <= NF; i++) if ($i == "FragOKs") column = i }
    $1 == "Ip6FragOKs" { sum += $2 } END { print sum + 0 }' /proc/net/snmp*
}
# Busybox's ping cannot forbid fragments, so the kernel's counter has to tell whether the packet went whole.
full_size() {
  case $1 in *:*) size=$((mtu - 48)) ;; *) size=$((mtu - 28)) ;; esac
  within 2 ping -c 1 -W 1 "$1" || { report "packet $1 skipped"; return; }
  before=$(fragments)
  within 3 ping -c 1 -W 1 -s $size "$1" || { report "packet $1 failed $mtu lost"; return; }
  if [ "$(fragments)" = "$before" ]; then report "packet $1 passed $mtu"; else report "packet $1 failed $mtu fragmented"; fi
}

mtu=$(cat /sys/class/net/eth0/mtu)
for address; do check reach "$address" "$PATIENCE" fetch "$address" & done
[ -z "$SERVICE" ] || check service - "$SERVICE_PATIENCE" fetch "$SERVICE" &
[ -z "$DNS" ] || check dns - "$PATIENCE" resolve &
wait
shift
for address; do
  if grep -qF "reach $address passed" /dev/termination-log; then full_size "$address"; fi
done
`;
