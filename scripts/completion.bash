# shellcheck shell=bash
# Bash completion for heapmark. The words come from the program itself.

_heapmark() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 words='' start=''
    local command=("${COMP_WORDS[1]}")
    COMPREPLY=()
    # What follows -- is the user's own command.
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]] || return 0
    [[ ${command[0]} != trace ]] || ((COMP_CWORD < 3)) || command+=("${COMP_WORDS[2]}")
    # Bash makes three words of --option=value.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word != = ]] || word=''

    if ((COMP_CWORD == 1)); then
        words=$("$program" --help | awk '/^  [a-z]/ { print $1 }')
    elif [[ $word == -* ]]; then
        words=$("$program" "${command[@]}" --help 2>/dev/null |
            sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')
    else
        case $previous in
        -m | --manager | check | safety) words=$("$program" list --names managers) ;;
        -w | --workload | gen) words=$("$program" list --names workloads) ;;
        trace) words='info dump import gen' ;;
        --on) words='slurm here' ;;
        --counters) words='simulated none' ;;
        --for) words='speed memory latency' ;;
        --passes) words='time memory latency' ;;
        --format) words='binary text rep' ;;
        --columns) words='1 2' ;;
        esac
        [[ $word != *,* ]] || start=${word%,*},
    fi
    mapfile -t COMPREPLY < <(compgen -P "$start" -W "$words" -- "${word#"$start"}")
}

complete -o default -F _heapmark heapmark
