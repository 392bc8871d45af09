# shellcheck shell=bash
# Text that has been through a mail, and text that only looks as if it had.
# shellcheck source=tests/cli/reports.sh
. "$ROOT/tests/cli/reports.sh"

titles() {
    expect 0 info "$1" --json
    json '[.reports[].title]' "$2"
}

test_quoted_printable_is_decoded_only_where_a_header_declares_it() {
    perf_stat "'app --jobs=16 --threads=20 a=3D'" "5 instructions" >plain
    { echo "perf stat app --threads=20" && cat plain; } >typed
    titles typed '["app --jobs=16 --threads=20 a=3D"]'
    sed 's/=/=3D/g; s/ --threads/ --thr=\neads/' plain >encoded
    part() {
        printf '%s\n' "$1" "Content-Type: text/plain" "${@:3}" "" && cat "$2"
    }
    {
        part --b1 plain && part --b1 encoded "content-transfer-encoding: Quoted-Printable" && part --b1 plain
        part "From a@b Mon Jan  1 00:00:00 2024" encoded "Content-Transfer-Encoding: quoted-printable"
        part "From a@b Mon Jan  1 00:00:01 2024" plain
    } >mails
    expect 0 info mails --json
    json '[.reports[].title] | [length, unique]' '[5,["app --jobs=16 --threads=20 a=3D"]]'
}

test_each_encoding_with_a_byte_order_mark_is_read() {
    { printf '\xef\xbb\xbf' && seq 30000 | sed 's/$/ 検索😀/' && perf_stat "'検索😀'" "5 instructions"; } >marked
    for encoding in UTF-8 UTF-16LE UTF-16BE UTF-32LE UTF-32BE; do
        iconv -f UTF-8 -t $encoding -o $encoding marked
        expect 0 info $encoding --json
        json '[.reports[] | .title, .line]' '["検索😀",30002]'
    done
    printf '\xdd\x73\x66\x73\xc1\x15' >UTF-EBCDIC
    refused "not a trace" info UTF-EBCDIC
}

test_a_soft_line_break_before_a_mark_is_not_quoting() {
    printf '%s\n' "Content-Transfer-Encoding: quoted-printable" "" "=3E   <not counted=" ">   cycles" "=3E   5   instructions" >raw
    expect 0 info raw --json
    json '[.not_counted, .instructions]' '[["cycles"],5]'
}

test_every_style_of_quoting_is_undone() {
    printf '%s\n' 0x401000 0x401003 0x401005 '#eof' >itrace
    printf '%s,100.00,,\n' 1000,,instructions,500 7,,cycles,500 >stat
    for mark in '>' '> ' '>>' '> > ' '>> ' ' > ' '>  > ' '    > '; do
        for file in itrace:3 stat:1000; do
            { echo "You wrote:" && sed "s/^/$mark/" "${file%:*}"; } >unix
            sed '1d; s/$/\r/' unix >windows
            for saved in unix windows; do
                expect 0 info $saved --json
                json "[\"$mark\", .instructions, .damaged]" "[\"$mark\",${file#*:},false]"
            done
        done
    done
}

test_a_thread_named_like_a_quote_keeps_its_name() {
    sample() {
        printf "%$1s %5d [001] 100.00030%d: 250000 cpu-clock:$2\n" '>log' 9 "$3"
    }
    { sample 16 ' 401000 main' 0 && sample 16 ' 401000 main' 1; } >padded
    { sample 1 '\n\t401000 main (app)\n' 0 && sample 1 '\n\t401000 main (app)\n' 1; } >stacks
    printf '%s\n' '>log-9,70,,instructions,9,100.00,,' 'main-8,5,,instructions,9,100.00,,' >stat
    printf '%s\n' 'Thread,CPU Time' '>log (TID: 9),0.5' '>log (TID: 10),0.4' >vtune
    for file in padded stacks stat vtune; do
        sed 's/^/> /' $file >quoted
        for saved in $file quoted; do
            expect 0 info "$saved" --json
            json "[\"$file\", (.threads[] | select(.tid == 9).name)]" "[\"$file\",\">log\"]"
        done
    done
}
