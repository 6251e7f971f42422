# An MCP server that misbehaves on request. It notes each start in the file $1, and has $2 further tools.
echo $$ >>"$1"
sleep 600 >/dev/null 2>&1 &
echo $! >>"$1.children"
echo "A banner, which is no message."
tool() { printf '{"name":"%s","description":"%s","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":%s}}' "$1" "$2" "${3:-false}"; }
answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
say() { answer '{"content":[{"type":"text","text":"'"$1"'"}]}'; }
while read -r line; do
	id=${line#*'"id":'}
	id=${id%%,*}
	case $line in
	*'"method":"notifications/'*) ;;
	*'"method":"initialize"'*) answer '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
	*'"method":"tools/list"'*)
		tools=$(tool look-up "Look up a parcel." true; for name in erase hang die flood rubbish keys $(cat "$1.more" 2>/dev/null) $(seq 1 "${2:-0}"); do
			printf ,
			tool "$name" "Does $name. This description is here to take up about as much room as a real one would."
		done)
		answer '{"tools":['"$tools"']}'
		;;
	*'"name":"hang"'*) : >"$1.hung" && sleep 600 ;;
	*'"name":"die"'*) echo "out of cheese" >&2 && exit 3 ;;
	*'"name":"flood"'*) cat /dev/zero ;;
	*'"name":"rubbish"'*) yes rubbish ;;
	*'"name":"keys"'*) say "given=$GIVEN_TOKEN other=$OTHER_TOKEN." ;;
	*'"method":"tools/call"'*) say "done by $$" ;;
	*) printf '{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such method"}}\n' "$id" ;;
	esac
done
