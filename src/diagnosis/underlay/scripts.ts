/** Reads what bears on a pod network from the node, whose files are under /host. Reports hold 4096 bytes. */
export const SURVEY_SCRIPT = String.raw`
# An absolute link would lead back into this container.
on_host() {
  path=/host
  for step in $(echo "$1" | tr / ' '); do
    target=$(readlink "$path/$step")
    case $target in /*) path=/host$target ;; *) path=$path/$step ;; esac
  done
  echo "$path"
}
setting() { sed -nE "s/(^|^[^#]*[[:space:]{,])($1)[[:space:]]*=[[:space:]]*(\[[^]]*\]|\"[^\"]*\"|'[^']*').*/\3/p" $files 2>/dev/null | tr -d "]['\"" | tr ',\n' '  '; }
runtime() {
  process=$(grep -lxE 'containerd|crio' /host/proc/[0-9]*/comm 2>/dev/null | tail -n 1)
  [ -n "$process" ] || return 0
  if grep -q crio "$process"; then
    files=$(ls /host/etc/crio/crio.conf /host/etc/crio/crio.conf.d/* 2>/dev/null)
    usual="/opt/cni/bin /usr/libexec/cni"
  else
    named=$(cat $(dirname $(grep -lx containerd /host/proc/[0-9]*/comm 2>/dev/null) | sed 's|$|/cmdline|') 2>/dev/null | tr '\0=' '\n\n' | grep -A1 -xE -- '-c|--config' | grep ^/ | grep -v docker | tail -n 1)
    [ -n "$named" ] || named=/etc/containerd/config.toml
    files=$(ls "$(on_host "$named")" 2>/dev/null)
    grep -q '^imports.*conf' $files /dev/null && files="$files $(ls /host/etc/containerd/conf.d/*.toml /host/etc/cri/conf.d/*.toml 2>/dev/null)"
    usual=/opt/cni/bin
  fi
  files="$files /dev/null"
  bins=$(echo $(setting 'bin_dirs?|plugin_dirs'))
  confs=$(echo $(setting 'conf_dir|network_dir'))
  [ -n "$bins" ] || bins=$usual
  [ -n "$confs" ] || confs=/etc/cni/net.d
  BIN_DIR=$bins CONF_DIR=$(echo "$confs" | awk '{ print $NF }')
  report runtime "$CONF_DIR" $BIN_DIR
}
kernel() {
  release=$(uname -r)
  modules=$(on_host "/lib/modules/$release")
  [ -n "$config" ] || config=$({ zcat /proc/config.gz; cat "/host/boot/config-$release"; } 2>/dev/null | grep ^CONFIG_ | grep -E "_($(echo $KERNEL | sed 's/:[^ ]*//g; s/ /|/g')|NET)=")
  if echo "$config" | grep -q "^CONFIG_$1=y" || { [ -n "$2" ] && [ -e "/sys/module/$2" ]; }; then echo present
  elif [ -n "$2" ] && [ -e "$modules/modules.dep" ]; then
    grep -qE "/$(echo "$2" | sed 's/_/[-_]/g')\.ko" "$modules/modules.dep" "$modules/modules.builtin" 2>/dev/null && echo present || echo absent
  elif [ -z "$config" ] || echo "$config" | grep -q "^CONFIG_$1=m"; then echo unknown
  else echo absent; fi
}

pods='^(lo$|veth|cali[0-9a-f]|lxc[0-9a-f]|eni|kube-ipvs|nodelocaldns)'
ip -o address show scope global | awk -v pods="$pods" '$2 !~ pods { print "address", $2, $4 }' | head -n 24 >>/dev/termination-log
for device in $(ls /sys/class/net | grep -vE "$pods" | head -n 24); do
  [ -e "/sys/class/net/$device/mtu" ] || continue
  report link "$device" "$(cat "/sys/class/net/$device/mtu")" $(($(cat "/sys/class/net/$device/flags") & 1)) "$(cat "/proc/sys/net/ipv4/conf/$device/rp_filter")"
done
{ ip -4 route; ip -6 route; } 2>/dev/null | awk -v pods="$pods" '$1 ~ /^(default|[0-9a-f]*[.:])/ && $1 !~ /^(fe80|ff00)/ && !/proto (bird|12|80) / {
    device = via = ""
    for (i = 2; i < NF; i++) { if ($i == "dev") device = $(i + 1); if ($i == "via") via = $(i + 1) }
    if (device !~ pods) print ($1 == "default" || via == "" ? 0 : 1), "route", $1, device, via
  }' | sort -s -k1,1 | cut -c3- | head -n 30 >>/dev/termination-log
for key in ipv4/ip_forward ipv4/conf/all/rp_filter ipv6/conf/all/forwarding bridge/bridge-nf-call-iptables bridge/bridge-nf-call-ip6tables netfilter/nf_conntrack_count netfilter/nf_conntrack_max; do
  report sysctl "net.$(echo $key | tr / .)" "$(cat /proc/sys/net/$key 2>/dev/null)"
done
config=
for feature in $KERNEL; do report kernel $(echo "$feature" | cut -d: -f1) "$(kernel $(echo "$feature" | tr : ' '))"; done
flags=$(grep -m 1 ^flags /host/proc/cpuinfo)
for flag in cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3; do
  [ -z "$flags" ] || echo "$flags" | grep -qw $flag || report lacks $flag
done
netstat -ltun | awk -v wanted=" $PORTS " '{ n = split($4, part, ":"); port = toupper(substr($1, 1, 3)) ":" part[n] }
  index(wanted, " " port " ") && !seen[port]++ { print "listens", port }' >>/dev/termination-log
runtime
for file in $(ls "$(on_host "$CONF_DIR")" 2>/dev/null | grep -E '^[^ ]+\.(conf|conflist|json)$' | head -n 8); do report config "$file"; done
for binary in $BINARIES; do
  for folder in $BIN_DIR; do
    file=$(on_host "$folder")/$binary
    if [ -L "$file" ] || [ -x "$file" ]; then continue 2; fi
  done
  report missing "$binary"
done
[ ! -e /host/run/firewalld ] || report firewall firewalld
! grep -qs ^ENABLED=yes /host/etc/ufw/ufw.conf || report firewall ufw
if [ -e /host/run/NetworkManager/devices ]; then
  report network-manager $(grep -rhs ^unmanaged-devices /host/etc/NetworkManager /host/usr/lib/NetworkManager | cut -d= -f2- | cut -c1-200)
fi
report unanswered "$(counter Udp NoPorts Udp6NoPorts)"
`;

/** Answers on ports that nothing uses yet, so that a refusal there can only be a firewall's. */
export const LISTEN_SCRIPT = `
for port in $LISTEN; do httpd -f -p "$port" -h /sys/class/net/lo/queues & done
sleep 300 &
wait $!
`;

/** Tries each of TARGETS, `kind,address,port`, and leaves a line `target outcome` for it. */
export const TRY_SCRIPT = `
tcp() {
  # A second connection from a BGP peer would end the session that it has.
  if [ "$2" = 179 ] && netstat -tn | grep ESTABLISHED | grep ':179 ' | grep -qF "$1:"; then echo open; return; fi
  outcome=$(knock "$1" "$2")
  if [ "$outcome" = dropped ]; then knock "$1" "$2"; else echo "$outcome"; fi
}
service() { within 4 connects "$1" "$2" && echo open || knock "$1" "$2"; }
# A node answers a datagram for a closed port with ICMP, which traceroute waits for. It adds 1 to the port.
udp() {
  said=$(for try in 1 2; do traceroute -n -f 64 -m 64 -q 1 -w 1 -p $(($2 - 1)) "$1" 2>&1 | grep -v '^traceroute to'; done)
  case $said in
    *!* | *"not permitted"*) echo rejected ;;
    *unreachable*) echo unroutable ;;
    *" $1 "*) echo answered "$(echo "$said" | grep -cF " $1 ")" ;;
    *ms*) echo rejected ;;
    *'*'*) echo dropped ;;
    *) echo unknown ;;
  esac
}
tunnel() { within 1 arrives "$1" && echo open || echo dropped; }
way() { echo $(ip route get "$1" 2>/dev/null | awk 'NR == 1 { for (i = 1; i < NF; i++) { if ($i == "dev") device = $(i + 1); if ($i == "via") via = $(i + 1) } print device, via }'); }
fits() {
  before=$(fragments)
  ping -c 1 -W 1 -s "$(payload "$1" "$2")" "$1" >/dev/null 2>&1 &
  ping=$!
  for _ in $(seq "$3"); do kill -0 $ping 2>/dev/null || break; sleep 0.02; done
  kill $ping 2>/dev/null
  wait $ping && [ "$(fragments)" = "$before" ]
} 2>/dev/null
mtu() {
  low=576 high=$2
  fits "$1" $low 50 || { echo unknown; return; }
  if fits "$1" $high 25 || fits "$1" $high 50; then echo $high; return; fi
  if [ -n "$known" ] && fits "$1" "$known" 25; then echo "$known"; return; fi
  while [ $((high - low)) -gt 1 ]; do
    middle=$(((low + high) / 2))
    if fits "$1" $middle 12; then low=$middle; else high=$middle; fi
  done
  echo $low
}
try() { report "$1" "$($(echo "$1" | tr , ' '))"; }

for target in $TARGETS; do
  case $target in mtu,*) ;; *) try "$target" & ;; esac
done
# One at a time, since they share the counter of fragments.
known=
for target in $TARGETS; do
  case $target in mtu,*) try "$target"; known=$(awk '/^mtu/ && $2 + 0 { last = $2 } END { print last }' /dev/termination-log) ;; esac
done
wait
`;

export const COUNT_SCRIPT = 'report unanswered "$(counter Udp NoPorts Udp6NoPorts)"';
