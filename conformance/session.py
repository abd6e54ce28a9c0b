"""Runs a client's processes in one environment, and keeps all that they print."""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from shlex import join

Environment = dict[str, str]


@dataclass(frozen=True)
class Output:
    stdout: str
    stderr: str
    succeeded: bool
    died: bool
    """It crashed or hung."""


@dataclass
class Session:
    environment: Environment
    folder: Path
    """The processes' working folder, which also holds the log."""
    outputs: list[Output] = field(default_factory=list)
    deaths: list[str] = field(default_factory=list)
    """What was running at each crash or hang: the command, unless the client knows better."""

    def run(self, *command: str | Path, variables: Environment | None = None, limit: int = 300) -> Output:
        """Runs a process. One that hangs is ended, and counts as failed with what it printed."""
        with subprocess.Popen(
            command,
            env=self.environment | (variables or {}),
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
        ) as process:
            try:
                stdout, stderr = process.communicate(timeout=limit)
            except subprocess.TimeoutExpired:
                process.kill()
                stdout, stderr = process.communicate()
                stderr += f"\nended after {limit} s\n"
        with (self.folder / "log").open("a") as log:
            log.write(f"$ {join(map(str, command))}\n{stdout}{stderr}exit {process.returncode}\n\n")
        died = process.returncode < 0
        if died:
            self.deaths.append(
                join([Path(command[0]).name, *map(str, command[1:])]).replace(str(self.folder), ".")
            )
        self.outputs.append(Output(stdout, stderr, process.returncode == 0, died))
        return self.outputs[-1]
