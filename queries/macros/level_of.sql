-- A loss on the scale of the targets: its gap where it has an `origin` (see instance_scales), and
-- otherwise itself. The gap forgives the rounding that an offset of the objective brings.
CREATE MACRO level_of(loss, origin, unit) AS
if(origin IS NULL OR isinf(loss), loss, (loss - origin - 4e-16 * (abs(loss) + abs(origin))) / unit)
