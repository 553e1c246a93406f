export const PORT = 8080;

/** Shows that the node really runs containers. */
export const FIRST_SCRIPT = 'report started';

export const SERVER_SCRIPT = `
echo probe >/tmp/index.html
httpd -f -p ${PORT} -h /tmp &
wait $!
`;

/** Leaves a line for each check: `name address outcome detail`. */
export const CLIENT_SCRIPT = `
fetch() {
  case $1 in *:*) host="[$1]" ;; *) host=$1 ;; esac
  timeout 2 wget -Y off -q -O - "http://$host:${PORT}/" | grep -q probe
}
resolve() {
  case $NAMED in *:*) type=aaaa ;; *) type=a ;; esac
  timeout 2 nslookup -type=$type "$NAME.$(awk '$1 == "search" { print $2 }' /etc/resolv.conf)" | grep -qF "$NAMED"
}
check() {
  name=$1 subject=$2
  shift 2
  if within "$@"; then report "$name $subject passed"; else report "$name $subject failed"; fi
}
reach() {
  if within "$PATIENCE" fetch "$1"; then report "reach $1 passed"
  elif within 1 ping -c 1 -W 1 "$1"; then report "reach $1 failed ping"
  else report "reach $1 failed"; fi
}
full_size() {
  within 2 ping -c 1 -W 1 "$1" || { report "packet $1 skipped"; return; }
  before=$(fragments)
  within 3 ping -c 1 -W 1 -s "$(payload "$1" "$mtu")" "$1" || { report "packet $1 failed $mtu lost"; return; }
  if [ "$(fragments)" = "$before" ]; then report "packet $1 passed $mtu"; else report "packet $1 failed $mtu fragmented"; fi
}

mtu=$(cat /sys/class/net/eth0/mtu)
for address in $OWN $PEERS; do reach "$address" & done
for address in $SERVICES; do check service "$address" "$SERVICE_PATIENCE" fetch "$address" & done
for address in $NODE; do check node "$address" "$PATIENCE" arrives "$address" & done
[ -z "$API" ] || check api "$API" "$SERVICE_PATIENCE" connects "$API" "$API_PORT" &
[ -z "$NAME" ] || check dns - "$DNS_PATIENCE" resolve &
wait
for address in $PEERS; do
  if grep -qF "reach $address passed" /dev/termination-log; then full_size "$address"; fi
done
`;
