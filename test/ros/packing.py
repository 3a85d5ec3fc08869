"""A graph's whole message, in the steps that the node takes."""


def packed(packer, graph, header, segmented=False):
    packer.next_result()
    return packer.with_bodies(packer.joint_array(graph, header, segmented), graph)
