import oddwatch
from oddwatch import Zones
from oddwatch.model.settings import Given, PageSettings, effective

OWN, GIVEN, DRAWN = (((x, 0), (x + 0.1, 0), (x, 0.1)) for x in (0, 0.3, 0.6))


def test_given_and_drawn_zones_add_up_and_either_replaces_the_models(model):
    own = oddwatch.load_model(model).revised(zones=Zones((OWN,)))

    def ignored(given, drawn):
        return effective(own, Given(zones=given), PageSettings(zones=drawn)).profile.zones.ignore

    assert ignored(None, None) == (OWN,)
    assert ignored(Zones((GIVEN,)), None) == ignored(Zones((GIVEN,)), Zones()) == (GIVEN,)
    assert ignored(Zones((GIVEN,)), Zones((DRAWN,))) == (GIVEN, DRAWN)
    assert ignored(None, Zones()) == ()


def test_the_sensitivity_that_was_chosen_last_applies(model):
    own, page = oddwatch.load_model(model), PageSettings(sensitivity=3, overrides=2)
    chosen = [effective(own, Given(sensitivity=s), page).profile.sensitivity for s in (None, 2, 4)]
    assert chosen == [3, 3, 4]
