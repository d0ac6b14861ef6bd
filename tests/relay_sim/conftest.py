import pytest

from relay_sim import commands


@pytest.fixture(scope="session")
def command():
    """Runs one of the simulator's commands, or of another `app`, and gives its exit status."""

    def call(*arguments, app=commands.app):
        with pytest.raises(SystemExit) as ending:
            commands.run(app, [str(argument) for argument in arguments])
        return ending.value.code or 0

    return call
