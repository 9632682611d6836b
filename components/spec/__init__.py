"""What a page is made of: controls, cards and what they show. Nothing here imports Dash."""
