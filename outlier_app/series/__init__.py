"""Series in time: their level, rhythm and noise, and the incidents that break them."""
