import pytest
from labelled import Calls


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd api && TOKEN=quokka git -C quokka commit -m quokka", "git commit"),
        ("git submodule update --remote quokka", "git submodule update"),
        ("git notes add -m quokka", "git"),
        ("go run ./quokka sync", "go run"),
        ("cargo +nightly --quiet test", "cargo test"),
        ("git quokka", "git"),
        ("cat \"my notes\"/'a b'.md", "Read my notes/a b.md"),
        ('git commit -m "quokka; rm x" -m \'a | b\' && grep "a\\|quokka" x', "git commit + grep"),
        ("sed -i '' 's/$quokka/x/' \"a.py\"", "Edit a.py"),
        ("gh pr view 12 --json quokka", "gh pr view"),
        ("bash -lc 'timeout 60 uv run python -m pytest -k quokka'", "pytest"),
        ("# quokka\n/home/devuser/bin/report quokka | tee x", "report"),
        ("sed -n '1,80p' src/cart.py | grep quokka", "Read src/cart.py"),
        ("sed -n -e p -e /quokka/p", "sed"),
        ("cd src; head -n 20 cart.py tax.py", "Read src/cart.py and 1 more"),
        ("cd /etc && cat quokka.conf", "Read <outside>/*.conf"),
        ("cat > notes.md <<'EOF'\nquokka\nEOF", "Write notes.md"),
        ("echo <<EOF\nquokka\nEOF\nmake", "make"),
        ("echo <<EOF\nquokka", "echo"),
        ("for name in quokka wombat; do wc $name; done", "wc"),
        ("NAMES=(quokka wombat); ls", "ls"),
        ('KEY="$(vault read "a quokka b")"; ls', "ls"),
        ("echo $(make) quokka", "make"),
        ("echo $(echo a) quokka; ls", "ls"),
        ("sudo -u quokka psql", "psql"),
        ("sudo --prompt quokka psql", "sudo"),
        ("cat src/`echo quokka`.py", "cat"),
        ("$TOOL quokka", "script"),
        ("'two quokka words'", "script"),
        ("echo 'quokka; wombat", "echo"),
        ("curl -H 'Key: quokka' https://quokka:pw@api.example.com/quokka?q=1", "curl api.example.com"),
        ("apply_patch <<'X'\n*** Begin Patch\n*** Update File: a.py\n+quokka\n*** End Patch\nX", "Edit a.py"),
        ("printf x | sed -ne 's/a/b/' -ne 's/quokka/x/p'", "printf"),
        ("sed -ne 's/quokka/x/p' a.py", "Read a.py"),
        ("sed -i .bak 's/quokka/x/' a.py", "Edit a.py"),
        ("sed $FLAGS 1iquokka a.py", "sed"),
        ("ls | xargs sed -i '' s/quokka/x/", "ls + sed"),
        ('echo "$(echo "a; quokka b")"', "echo"),
        ("echo '*** Begin Patch\n*** Update File: quokka'", "echo"),
        ("Get-Content -Encoding utf8 src\\a.py", "Read src/a.py"),
        ("Get-Content -Stream quokka a.py", "Get-Content"),
        ("@'\nit's\nquokka x\n'@ | python -", "python"),
        ("curl -e https://quokka.com -s https://example.com", "curl example.com"),
        ("python3 -u tools/x.py quokka", "python3 tools/x.py"),
        ("cd tools && bash ./x.sh", "bash tools/x.sh"),
        ("python3 /srv/quokka.py", "python3 <outside>/*.py"),
        ("python3 -c quokka.py", "python3"),
        ("python3 - <<E 2>&1 | tail -3\nquokka\n\tE\nwombat\nE\nmake", "python3 + make"),
        ("BIN=/tmp/out; $BIN/report quokka", "report"),
        ("CMD='report quokka'; $CMD", "script"),
        ("(cd api && cat a.py); cat b.py", "Read api/a.py and 1 more"),
        ("npm run test:quokka", "npm run test"),
        ("git status --short && make test", "git status + make test"),
        ("git add . && git status; rm a; git branch; make", "git add + git status + make + 2 more"),
        ("make {\U0010ffff \ud800", "make"),
        ("cat résumé.md", "Read résumé.md"),
    ],
)
def test_labels(command, expected):
    assert Calls().run(command).label() == expected


@pytest.mark.parametrize(
    ("command", "culprit"),
    [
        ("git status --short && make test", "make test"),
        ("make test; git diff --stat; git log --oneline -5", "make test"),
        ("npm run lint && npm test", "npm run lint + npm test"),
        ("make 2>&1 | tail -5 && git diff", "git diff"),
        ("make | tail -5 && git diff", "make + git diff"),
        ("pytest && make >log 2>&1", "pytest"),
        ("cat >a.py <<E && pytest\nx\nE", "pytest"),
        ("head -5 a.py; cat b.py", "Read b.py"),
        ("cat a.sql | psql", "psql"),
        ("find . -name '*.py' | xargs grep x", "grep"),
        ("curl -s https://example.com | python3 -c 'x'", "curl example.com"),
        ('out=$(make test 2>&1); git status; echo "$out"', "make test"),
        ("git status; git branch", "git status + git branch"),
    ],
)
def test_output_is_never_pinned_on_what_cannot_have_made_it(command, culprit):
    assert Calls().run(command).culprit() == culprit


@pytest.mark.parametrize(
    ("command", "fetches"),
    [
        ("gh api repos/a/b | jq .", True),
        ("git status && curl https://example.com", True),
        ("cargo build --help", True),
        ("cat a.md; git diff", True),
        ("cat a.md; make", False),
        ("gh run view --log", False),
    ],
)
def test_wanted_content_is_told_from_noise(command, fetches):
    assert Calls().run(command).action().fetches is fetches


def test_a_chain_that_writes_changes_files():
    action = Calls().run("echo x > a.py && pytest").action()
    assert (action.kind, action.changes_files) == ("command", True)


@pytest.mark.parametrize("piece", ["$(", '"$(', "(", "{ ", "a|", "a=(", "<<a ", "`", "env ", "sh -c ", "if a; then "])
def test_huge_and_deep_commands_get_a_label(piece):
    assert Calls().run("make; " + piece * 100_000).label().startswith("make")


def test_a_deep_command_that_is_whole_gets_a_label():
    assert Calls().run("( " * 1500 + "quokka" + " )" * 1500).label() == "script"


def test_output_is_not_pinned_on_the_part_that_was_read():
    assert Calls().run("git status; " + "true; " * 5000 + "make").culprit() == "script"
