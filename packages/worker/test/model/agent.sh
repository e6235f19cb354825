# Speaks Claude Code's stream-json. Task N writes aN.txt and bN.txt, and may add a line to shared.txt.
# $MARKS/N holds the task's traits. A file $MARKS/STEP-N kills the worker once, at that step.
prompt=$(head -n 1)
echo '{"type":"system","subtype":"init","session_id":"one"}'
has() { grep -qw "$1" "$MARKS/$TASK_ID" 2>/dev/null; }

# Keeps both sides of a conflict in the shared file, and its own side of any other.
for file in $(git diff --name-only --diff-filter=U); do
  if test "$file" = shared.txt; then sed -i '/^[<=>]\{7\}/d' shared.txt
  else git checkout -q --ours "$file" || git checkout -q --theirs "$file"; fi
done
for file in not*; do test ! -e "a${file#not}.txt" || rm -f "$file"; done

if test -e "$MARKS/$TASK_ID"; then
  echo "$TASK_ID" $(ls a*.txt 2>/dev/null) >> "$MARKS/starts"
  echo "task $TASK_ID" > "a$TASK_ID.txt"
  if has commits; then git add -A; git commit -qm "Own title $TASK_ID"; fi
  if rm "$MARKS/execute-$TASK_ID" 2>/dev/null; then kill -9 "$WORKER_PID"; sleep 60; fi
  # Each turn gives other files, so that a rejected version can be told from an approved one.
  echo "turn $(grep -c "^$TASK_ID\( \|$\)" "$MARKS/starts")" > "b$TASK_ID.txt"
  if has shares && ! grep -qx "task$TASK_ID" shared.txt; then echo "task$TASK_ID" >> shared.txt; fi
  if has fails && mkdir "$MARKS/failed-$TASK_ID" 2>/dev/null; then touch red; else rm -f red; fi
fi
echo '{"type":"result","subtype":"success","result":"TASK COMPLETE"}'
