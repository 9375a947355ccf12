DATA:
  - type: formula 2
    wavelength_range: 0.3 2.5
    coefficients: 0 1.04 0.006 0.23 0.02
  - type: tabulated k
    data: |
        0.3 1e-6
        2.5 8e-6
SPECS:
    n_is_absolute: false
    wavelength_is_vacuum: false
