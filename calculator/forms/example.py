"""Made-up results of four models, with subjects and costs, for a visitor who has no file."""

from random import Random

EXAMPLE_NAME = "Example (made-up results)"
SAMPLE_COUNT = 10
ITEMS_PER_SUBJECT = 40
# Abilities and difficulties are on the probit scale, and costs are USD per sample.
MODELS = {
    "older-model": (0.0, 0.012),
    "newer-model": (0.55, 0.015),
    "small-model": (-0.45, 0.002),
    "large-model": (0.75, 0.06),
}
SUBJECT_DIFFICULTIES = {"algebra": -0.7, "geometry": 0.3, "logic": -0.2, "probability": 0.1}


def generate_example_table() -> str:
    random = Random(1)
    lines = ["model,id,subject,passed,cost"]
    for subject, subject_difficulty in SUBJECT_DIFFICULTIES.items():
        for number in range(1, ITEMS_PER_SUBJECT + 1):
            difficulty = random.gauss(subject_difficulty, 1.5)
            for model, (ability, sample_cost) in MODELS.items():
                probit = random.gauss(ability - difficulty, 0.8)
                for _ in range(SAMPLE_COUNT):
                    passed = random.gauss(probit, 1) > 0
                    cost = sample_cost * random.uniform(0.5, 1.5)
                    lines.append(f"{model},{subject}-{number},{subject},{passed},{cost:.5f}")
    return "\n".join(lines)
