ALARM = {
    "managedObjectId": "RIC",
    "applicationId": "jam",
    "specificProblem": 80001,
    "perceivedSeverity": "MAJOR",
    "identifyingInfo": "cell-1",
    "AlarmAction": "RAISE",
}
CLEAR = ALARM | {"AlarmAction": "CLEAR"}
DEFINITION = {"alarmdefinitions": [{"alarmId": 80001, "alarmText": "JAMMING"}]}


async def test_alarms_need_a_definition_and_repeats_are_suppressed(ric, http):
    url = f"{ric.alarms.url}/ric/v1/alarms"
    assert (await http.post(url, json=ALARM)).status_code == 200
    assert ric.alarms.active == []
    await http.post(f"{url}/define", json=DEFINITION)
    for changes in {}, {}, {"perceivedSeverity": "CRITICAL"}, {"identifyingInfo": "cell-2"}:
        await http.post(url, json=ALARM | changes)
    await http.request("DELETE", url, json=CLEAR)
    [active] = (await http.get(f"{url}/active")).json()
    assert active["identifyingInfo"] == "cell-2"
    assert active["AlarmTime"] > 1e18
    assert [each["AlarmAction"] for each in ric.alarms.history] == ["RAISE", "RAISE", "RAISE", "CLEAR"]


async def test_after_a_restart_even_a_clear_needs_the_definition_again(ric, http):
    url = f"{ric.alarms.url}/ric/v1/alarms"
    await http.post(f"{url}/define", json=DEFINITION)
    await http.post(url, json=ALARM)
    await ric.alarms.restart()
    await http.request("DELETE", url, json=CLEAR)
    assert len(ric.alarms.active) == 1
    await http.post(f"{url}/define", json=DEFINITION)
    await http.request("DELETE", url, json=CLEAR)
    assert ric.alarms.active == []
