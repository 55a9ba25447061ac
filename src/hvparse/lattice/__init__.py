"""The stack lattice of the Hidden Vector State model, and its dynamic programs.

A parse gives each word a stack of concepts (He and Young, 2005, "Semantic processing using the
hidden vector state model"). Between two words it pops some concepts and pushes others, so

    score(parse) = sum over words of push transition + emissions + pop transition.

    stacks.py, graph.py   the states and the arcs
    moves.py              the free lattice, which holds every parse; transitions and emissions
    trellis.py            beam search over it, and forward-backward over what the beam keeps
    k_best.py, parses.py  its Viterbi and k-best paths, merged by what they mean
    constraint.py         the constrained lattice, which holds the parses that fit one example
    corpus.py             many of those, in flat arrays
    forward_backward.py   exact forward-backward and Viterbi over them
"""
