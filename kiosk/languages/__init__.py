"""The languages of the door screen and the consent notice, with their gettext catalogues."""
