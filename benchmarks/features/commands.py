"""The features of the command line. Each figure is a whole process, from its start to its end."""

from collections.abc import Callable

from benchmarks.features.scene import Scene, Trial, Trials, fresh, timed


def commands(scene: Scene) -> Trials:
    def says(words: str, *arguments: object) -> Trial:
        return timed(lambda: words in scene.cli(*arguments))

    def run(flow_id: str) -> str:
        return str(scene.run(flow_id, "x")["run"])

    def on_file(name: str, make: Callable[[], bytes], words: str, *arguments: object) -> Trial:
        return timed(lambda path: words in scene.cli(*arguments, path), lambda: scene.write(name, make()))

    yield "Check a file", says("No problems", "check", scene.desk_file)
    yield "Import a file", says("\n", "import", scene.desk_file)
    yield "Export as YAML", says("draft0", "export", scene.desk)
    yield "Export as Mermaid", says("draft0", "export", scene.desk, "--to=mermaid")
    yield "Export as Python", says("Wrote", "export", scene.desk, "--to=python", "--out=desk", "--force")
    yield from scene.runs(lambda flow_id, message, words: says(words, "run", flow_id, message)())
    yield "Approve", timed(lambda id: "x " in scene.cli("resume", id, "--approve"), lambda: run(scene.gated))
    yield "Rerun from a step", timed(lambda id: "x " in scene.cli("rerun", id, "sum1"), lambda: run(scene.desk))
    yield "Publish", says("/s/", "link", "create", scene.desk)
    yield "List flows", says("Flow 7", "list")
    yield "Go on with a chat", says("hello", "run", scene.chat, "hello", "--thread=long")
    yield "Read an attached PDF", on_file("a.pdf", scene.report, "0 pages", "run", scene.reader, "x", "--file")
    yield "Turn a CSV file into xlsx", on_file("a.csv", scene.table, "Saved", "run", scene.converter, "x", "--file")
    yield (
        "Index a PDF",
        timed(
            lambda path: "Added" in scene.cli("documents", "add", fresh(), path),
            lambda: scene.write("new.pdf", scene.report()),
        ),
    )
    yield "Search documents", says("manual.pdf", "documents", "search", "Manual", "late courier")
    yield "Run a test set", says("(100%)", "test", scene.echo, scene.write("cases.csv", scene.cases))
    yield "Describe a flow", says("id: t19", "describe", scene.described)
    yield "Back up", says(".db", "backup")
    yield "Restore", timed(lambda path: scene.cli("restore", path), lambda: scene.cli("backup").strip())
