# Kairos's hook for Codex and Gemini CLI: hook.sh TOOL EVENT PID, with the event on its input.
# It notes what the session is doing, and hands over an ask if one waits in this folder.
# `kairos connect` copied it here. It needs neither Python nor a running Kairos.
tool=$1 event=$2 mailbox=${0%/*}

if [ "$tool" = codex ]; then
  # Sessions can share a process, so the thread is the address. A subagent's step is not its own.
  ids=$(LC_ALL=C grep -aEo '"(session|agent)_id": ?"[0-9A-Za-z_-]+"')
  case $ids in '' | *'"agent_id"'*) exit 0 ;; esac
  conversation=${ids#*_id\":*\"}
  conversation=${conversation%%\"*}
  address=$mailbox/codex-$conversation
else
  cat >/dev/null
  conversation=$GEMINI_SESSION_ID
  address=$mailbox/gemini-$3
fi

case $event in
  SessionStart)
    find "$mailbox" \( -name '*.state' -o -name '*.ask' \) -mtime +30 -delete
    state=idle ;;
  Notification) state=asked ;;
  Stop | AfterAgent) state=idle ;;
  *) state=busy ;;
esac
echo "$state $conversation" >"$address.state"
case $event in SessionStart | Notification) exit 0 ;; esac

for letter in "$address".*.ask; do
  # Kairos renews a letter while the ask stands. Of two hooks at once, only one can remove it.
  [ -f "$letter" ] && [ -n "$(find "$letter" -mmin -5)" ] || continue
  IFS= read -r text <"$letter" && rm "$letter" </dev/null || continue
  if [ "$state" = idle ]; then
    echo "busy $conversation" >"$address.state"
    printf '{"decision":"block","reason":%s}\n' "$text"
  else
    printf '{"hookSpecificOutput":{"hookEventName":"%s","additionalContext":%s}}\n' "$event" "$text"
  fi
  break
done
exit 0
