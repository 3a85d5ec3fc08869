import json
from dataclasses import fields, replace

import numpy as np
import pytest

from articulation_perception.graph import Graph
from articulation_perception.io.report import graph_record, table
from articulation_perception.joint import Doubt, Joint


def as_json(graph):
    return json.loads(json.dumps(graph_record(graph)))


def test_the_record_holds_parts_joints_and_bodies(graph):
    record = as_json(graph)
    door = record["parts"][0]
    assert (door["class"], door["score"], door["center"]) == ("door", 0.9, [-0.3, 0, 1.5])
    assert door["box"] == pytest.approx(graph.parts[0].bounds_px)
    assert door["handle"] == [-0.15, 0, 1.47]
    assert (door["joint"]["axis"], door["joint"]["origin"]) == ([0, 1, 0], [-0.5, 0, 1.5])
    assert [part["joint"] for part in record["parts"]] == record["joints"]
    links = [(j["parent"], j["child"], j["type"], j["position_unit"]) for j in record["joints"]]
    assert links == [(3, 1, "revolute", "rad"), (3, 2, "prismatic", "m")]
    assert record["bodies"][0]["size_m"] == [1.2, 0.7, 0.6]


def test_no_field_of_a_joint_is_left_out(graph):
    joint = as_json(graph)["joints"][0]
    assert {field.name for field in fields(Joint)} - set(joint) == {"origin_m"}


def test_numpy_scalars_and_a_missing_handle_are_plain_json(graph):
    part = replace(graph.parts[0], score=np.float32(0.7), cut_off=np.True_, handle=None)
    written = as_json(Graph((part,), graph.joints[:1]))["parts"][0]
    assert [written[key] for key in ("score", "cut_off", "handle")] == [0.7, True, None]


def test_the_table_gives_positions_in_degrees_or_centimetres_and_says_why_not(graph):
    hinge = replace(graph.joints[0], position=np.pi / 6, doubts=(Doubt.SIDE_UNCLEAR,))
    slide = replace(graph.joints[1], position=0.12)
    heading, door, drawer = table(Graph(graph.parts, (hinge, slide))).splitlines()
    assert "30 deg" in door and "12 cm" in drawer
    verdicts = [row[heading.index("actionable") :] for row in (door, drawer)]
    assert verdicts == ["no: side unclear", "yes"]


def test_an_empty_graph_is_said_to_be_empty():
    assert "No door" in table(Graph())
    assert as_json(Graph())["parts"] == []
