# shellcheck shell=sh
# Sends what has failed COUNT times at once, so that it stands out in the nodes' counters.

# Until the agent has set this pod up, its packets may be dropped for that reason alone.
[ -z "$NEARBY" ] || within 2 fetch "$NEARBY" 8080
# A packet that may go one hop is answered by the node once it has found a way for it.
{ traceroute -n -m 1 -q 1 -w 1 "$ADDRESS" 2>&1 | grep -q ' ms *$' && report hop routed; } &
for _ in $(seq "$COUNT"); do "$VERB" "$ADDRESS" "$PORT" >/dev/null 2>&1 & done
sleep 1
report sent "$(ip -o address show scope global | word_after inet)"
[ -z "$RESOLVER" ] || { within 1 forwards "$RESOLVER" && report resolver answers; } || report resolver silent
[ "$VERB" != resolves ] || report name "$(look_up "$ADDRESS" | sed -n "s/.*can't find \\(.*\\): \\([A-Z]*\\)$/\\2 \\1/p")"
