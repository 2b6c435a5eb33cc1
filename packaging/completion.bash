# Completes Badput's commands, flags and choices in bash, and in zsh after bashcompinit.
# They are read from --help, so they cannot go stale.
_badput() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} choices=
    if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
        choices=$("$1" --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z]*\) .*/\1/p')
    elif [[ $word == -* || $before == --* ]]; then
        [[ $command == *[!a-z]* || -e $command ]] && command=open
        choices=$("$1" "$command" --help 2>/dev/null | grep -e '^  -')
        if [[ $word == -* ]]; then
            choices=$(cut -c 3-30 <<<"$choices" | grep -o -e '--[a-z-]*')
        else
            choices=$(sed -n "s/^  $before TEXT:{\([^}]*\)}.*/\1/p" <<<"$choices" | tr , ' ')
        fi
    fi
    # shellcheck disable=SC2207
    COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _badput badput
