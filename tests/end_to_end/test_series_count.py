from tests.support.fast_forward import FastDaemon


def test_after_1000_sessions_have_come_and_gone_the_series_count_is_where_it_began(home, clock):
    daemon = FastDaemon(home, clock, notifications={"enabled": False})

    def settle():
        for _ in range(3):
            daemon.step()
        return daemon.series()

    daemon.start_session("stays")
    before = settle()
    for wave in range(10):
        sessions = [daemon.start_session(f"p{wave}-{n}") for n in range(100)]
        assert settle() > before + 100 * 15
        daemon.desk.ask(f"p{wave}-0")
        for tool, command in sessions:
            daemon.machine.end(command)
            daemon.machine.end(tool)
    assert settle() == before
