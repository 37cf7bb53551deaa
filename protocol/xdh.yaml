step: {use: montgomery_step, share: 90%}
xdbl: {use: xdbl, share: 0.6%}
