# shellcheck shell=bash
# Runs the stages of a long job, goes on after one that fails, and sums up. Source it after toolchain.sh.

# begin_stages NAME: the job keeps its results and its background's output in build/NAME.
begin_stages() {
  stage_folder=$WEIR_ROOT/build/$1
  rm -rf "$stage_folder"
  mkdir -p "$stage_folder"
  touch "$stage_folder/results"
}

# stage NAME COMMAND...
stage() {
  local began=$SECONDS result=passed
  printf '\n==== %s\n' "$1"
  # Not "||", which would switch errexit off inside the stage.
  set +e
  (
    set -e
    "${@:2}"
  )
  # shellcheck disable=SC2181
  (($? == 0)) || result=FAILED
  set -e
  print_time "$1" "$result" $((SECONDS - began)) | tee -a "$stage_folder/results"
}

# print_time NAME RESULT SECONDS
print_time() {
  printf '%-18s %-6s %3d min %02d s\n' "$1" "$2" $(($3 / 60)) $(($3 % 60))
}

# in_background COMMAND...: for stages that only compute. At the lowest priority, they get the time in
# which tests wait for brokers, and do not starve those.
in_background() {
  # A process group of its own, so that all of it can be ended.
  set -m
  (
    set +m
    renice -n 19 -p "$BASHPID" >/dev/null
    "$@"
  ) </dev/null >"$stage_folder/background.log" 2>&1 &
  background=$!
  set +m
  trap 'kill -- "-$background" 2>/dev/null || true' EXIT
}

# Prints the summary, and fails if a stage has.
end_stages() {
  local result=passed
  if [[ -n ${background:-} ]]; then
    printf '\nThe stages that run in the background:\n'
    tail -n +1 --follow --pid "$background" "$stage_folder/background.log"
    wait "$background" || result=FAILED
    trap - EXIT
  fi
  ! grep -q FAILED "$stage_folder/results" || result=FAILED
  printf '\n==== Summary (stages overlap)\n'
  cat "$stage_folder/results"
  print_time "in all" "$result" "$SECONDS"
  [[ $result == passed ]]
}
