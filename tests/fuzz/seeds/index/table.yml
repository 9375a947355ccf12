DATA:
  - type: tabulated nk
    data: |
        0.2 1.3 1.2
        0.5 0.9 1.9
        12 15 60
CONDITIONS: {n_absolute: true}
