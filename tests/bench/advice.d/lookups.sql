pragma mmap_size = 2000000000;
select count(*), sum(unicode(hex(substr(data, 999, 1))))
from generate_series(1, 1500000) cross join rows on id = value * 2654435761 % 400000 + 1;
