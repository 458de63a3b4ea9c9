-- How many of target_grid's targets does a level reach? They are searched as rising numbers: for a
-- sign of 1 those missed are the lowest, and for -1, where the level is a negated value, the
-- highest.
CREATE MACRO targets_reached(level, sign, grid) AS
if(sign = 1,
   grid.size - count_before(grid.rising, grid.strides, level),
   grid.size - count_before(grid.negated, grid.strides, level))
