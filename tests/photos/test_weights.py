from geotopo_core.photos.weights import _Download


def test_bytes_that_two_bars_show_are_counted_once(monkeypatch):
    def download(*_, tqdm_class, **__):
        arrived, written = tqdm_class(total=90), tqdm_class(total=90)
        for _ in range(3):
            arrived.update(20)
            written.update(20)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    thread = _Download()
    thread.run()
    assert thread.received == 60
