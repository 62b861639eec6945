NIGHT = {"start": "22:00", "end": "07:00"}


def test_preferences_name_the_zone_in_which_quiet_hours_apply(api, as_recipient):
    own = as_recipient("ada")

    def zone(hours):
        return own.put("/preferences", {"quiet_hours": hours}, expect=200)["timezone"]

    api.patch("/app", {"timezone": "Europe/Berlin"}, expect=200)
    assert own.get("/preferences", expect=200)["timezone"] == zone(NIGHT) == "Europe/Berlin"
    api.put("/recipients/ada", {"timezone": "Asia/Tokyo"}, expect=200)
    assert zone(NIGHT) == "Asia/Tokyo"
    assert zone(NIGHT | {"timezone": "America/Lima"}) == "America/Lima"
    assert zone(None) == "Asia/Tokyo"


def test_equal_times_turn_quiet_hours_off_and_the_answer_says_so(as_recipient):
    own = as_recipient("ada")
    assert own.put("/preferences", {"quiet_hours": NIGHT}, expect=200)["quiet_hours"] == NIGHT
    equal = {"quiet_hours": NIGHT | {"end": "22:00"}}
    assert own.put("/preferences", equal, expect=200)["quiet_hours"] is None
