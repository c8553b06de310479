import geotopo_core as gt


def test_stages_share_the_bar_and_only_the_outermost_are_announced():
    fractions, names = [], []
    reading, fitting = gt.Progress(fractions.append, announce=names.append).stages("Reading", "Fitting")
    reading(0.5)
    for stage in fitting.stages("Uses", "Types"):
        stage(1)
    assert fractions == [0.25, 0.75, 1]
    assert names == ["Reading", "Fitting"]


def test_a_check_and_a_paused_step_leave_the_bar_where_it_is():
    fractions = []
    progress = gt.Progress(fractions.append)
    progress.step(1, 2)(0.5)
    progress.check()
    progress.paused()(0.1)
    assert fractions == [0.75, 0.75, 0.75]
