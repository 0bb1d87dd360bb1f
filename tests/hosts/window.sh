#!/usr/bin/env bash
# `play`, under Xvfb: keys, the mouse, menus, reloading, a broken edit, netplay and the inspector. The screenshots go to target/screenshots.
# `.ci/run window` builds the programs, and then runs this.
set -euo pipefail
cd "$(dirname "$0")/../.."
if [[ ${1:-} != --on-display ]]; then
    exec xvfb-run --auto-servernum --server-args='-screen 0 1280x720x24' "$0" --on-display
fi
out=$(mktemp -d) shots=target/screenshots game='' guest=''
trap '[[ -z $guest ]] || kill "$guest" 2>/dev/null; [[ -z $game ]] || kill "$game" 2>/dev/null; rm -rf "$out"' EXIT
mkdir -p $shots

eventually() {
    for _ in {1..300}; do
        "$@" && return
        sleep 0.2
    done
    echo "never held: $*" >&2
    cat "$out/log" >&2
    return 1
}

said() { [[ $(grep -c "$1" "$out/log") -ge ${2:-1} ]]; }

# Whether a screenshot, which is kept under this name, has more than 50 pixels of a colour, or more than a third argument.
shows() {
    import -window root "$shots/$1.png"
    (($(convert "$shots/$1.png" -fill black +opaque "$2" -fill white -opaque "$2" -format '%[fx:int(mean*w*h)]' info:) > ${3:-50}))
}

lacks() { ! shows "$@"; }

has_ended() { ! kill -0 "$game" 2>/dev/null; }

play() {
    [[ -z $game ]] || { kill "$game" && eventually has_ended; }
    "target/debug/$1" play "${@:2}" >"$out/log" 2>&1 &
    game=$!
    eventually said playing
    xdotool mousemove 640 710
}

DISPLAY='' target/debug/arena play content/arena >"$out/log" 2>&1 || true
[[ $(<"$out/log") == 'error: no window could be opened'* ]]

alarm='#ff6b6b' wall='#59627a'
cp -r content/arena "$out/arena"
play arena "$out/arena"
eventually shows arena "$wall"
xdotool key Escape
eventually lacks arena-paused "$wall"
xdotool key Return keydown Right keydown space
eventually said 'playing .second-room., with 6'
xdotool keyup Right

sed -i 's/"breed": "brute"/"breed": "brut"/' "$out/arena/levels/second-room.json"
eventually shows arena-broken "$alarm"
said 'did you mean .brute.'
sed -i 's/"breed": "brut"/"breed": "sentry"/' "$out/arena/levels/second-room.json"
eventually said 'playing .second-room.' 2
eventually lacks arena-mended "$alarm"
xdotool keyup space

play arena --layer content/arena-mod --view
said 'playing .cellar.'
eventually shows arena-mod "$wall"
eventually said 'the inspector is at'
node -e 'fetch(process.argv[1], { method: "POST", body: JSON.stringify({ ask: "scene" }) }).then((it) => it.text()).then(console.log)' \
    "$(grep -o 'http:.*' "$out/log" | sed 's/?token=//')/ask" | grep '"level":"cellar"' >/dev/null

# The first letter makes the player red, and the seals have too little red to count.
play letters
lacks letters '#ef476f' 400
xdotool keydown Right
eventually shows letters '#ef476f' 400
xdotool keyup Right

# Siege: a drag selects the workers, a click places a blueprint, and the menu saves. Then a guest joins a host.
click() { xdotool mousemove "$1" "$2" sleep 0.5 mousedown 1 sleep 0.5 mousemove "$3" "$4" sleep 0.5 mouseup 1 sleep 0.5; }
play siege --save "$out/siege.save" --host 127.0.0.1:0
blueprint='#4cc9f0'
eventually shows siege '#ffd166'
lacks siege "$blueprint"
click 430 410 570 460
eventually shows siege-selected '#7be08a' 300
click 210 660 210 660
click 700 350 700 350
eventually shows siege-planned "$blueprint"
xdotool key Escape sleep 0.5 key Down sleep 0.5 key Return
eventually said 'saved to'
target/debug/siege run --load "$out/siege.save" --ticks 1 >/dev/null
target/debug/siege play --join "$(grep -o '127.0.0.1:[0-9]*' "$out/log")" 2>"$out/guest" &
guest=$!
eventually said 'the other player is here'
kill "$guest"
guest=
eventually said 'the other player has left'

play swarm --level few
eventually shows swarm '#ffffff'

# The viewer's own menu, of which the last entry quits.
play precast content/arena
eventually shows plain '#4a5268'
xdotool key Escape
eventually lacks plain-paused '#4a5268'
xdotool key Up sleep 0.5 key Return
eventually has_ended
wait "$game"
game=
