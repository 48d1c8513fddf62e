"""The pages of goals and consultations."""
