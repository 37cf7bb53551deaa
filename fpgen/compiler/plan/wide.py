"""Which combinations to compute on unreduced products, so that several products share one reduction.

A combination costs more on double-length numbers, and each double-length number that is needed as an element costs a
reduction. The cheapest choice is a minimum cut between the products and the places that need elements.
"""

from fpgen.compiler.plan.graph import Form, Graph

_PRODUCTS, _ELEMENTS = "products", "elements"


def wide_combinations(
    graph: Graph, users: dict[int, list[int | None]], reduction_price: int, term_price: int, fuses: bool
) -> set[int]:
    """With `fuses`, a product that only one combination reads is added to it for nothing."""
    fed: dict[int, list[int]] = {}  # the nodes that may be wide, each with its operands that may
    for number in users:
        node = graph.nodes[number]
        operands = [operand for operand in node.operands if operand in fed]
        if node.form is Form.PRODUCT or (node.form is Form.LINEAR and operands):
            fed[number] = operands if node.form is Form.LINEAR else []
    if not any(len(operands) > 1 for operands in fed.values()):
        return set()

    import networkx  # slow to load, and most builds never come here

    network = networkx.DiGraph()  # an edge with no capacity cannot be cut
    for number, operands in fed.items():
        node = graph.nodes[number]
        if node.form is Form.PRODUCT:
            network.add_edge(_PRODUCTS, number)
        else:
            factors = dict(zip(node.operands, node.factors))
            free = sum(not fed[one] and len(users[one]) == 1 and factors[one] == 1 for one in operands) * fuses
            network.add_edge(number, _ELEMENTS, capacity=1 + term_price * (len(operands) - free))
        network.add_edge(number, ("reduced", number), capacity=reduction_price)
        for user in users[number]:
            is_combination = user is not None and bool(fed.get(user))
            network.add_edge(("reduced", number), user if is_combination else _ELEMENTS)
    wide = networkx.minimum_cut(network, _PRODUCTS, _ELEMENTS)[1][0]
    return {number for number, operands in fed.items() if operands and number in wide}
