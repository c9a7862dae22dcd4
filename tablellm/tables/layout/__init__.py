"""Find the table among a sheet's titles, header rows, footnotes and totals."""
